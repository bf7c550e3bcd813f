"""The leaderboard as a LaTeX document, whose tables can be copied into a paper one by one."""

import re
from functools import lru_cache

from benchmark.board.sections import Section, Table
from benchmark.board.templates import render

FOR_A_PAPER = (
    *("task", "attack", "defense", "learner", "clean", "attacked", "AER [95%]", "vs control [95%]", "verdict", "note"),
)
TEXT = (*FOR_A_PAPER[:4], "worst attack", "verdict", "note")
MOST_LETTERS = 44
WRAPPED = r">{\raggedright\arraybackslash}p{42mm}"
SPECIAL = {
    **{letter: f"\\{letter}" for letter in "#$%&_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*'`,"},  # these may be read as an option, or join into another sign
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def latex(sections: list[Section]) -> str:
    parts = []
    for section in sections:
        for kind, table, _ in section.summaries():
            parts.append(_table(table, f"{kind.title()}s, {section.title}. {section.basis}"))
        cells = [{name: line[name] for name in line if name in FOR_A_PAPER} for line in section.cell_table()]
        parts.append(_table(cells, f"Cells, {section.title}. Verdicts are corrected for their number."))
    return render("tables.tex", tables=parts)


def _table(table: Table, caption: str) -> tuple[object, ...]:
    columns = "".join(
        WRAPPED if max(len(line[name]) for line in table) > MOST_LETTERS else "l" if name in TEXT else "r"
        for name in table[0]
    )
    header, *body = (" & ".join(map(_escape, texts)) for texts in (table[0], *(line.values() for line in table)))
    return _escape(caption), columns, header, body


@lru_cache(maxsize=4096)
def _escape(text: str) -> str:
    """pdfLaTeX has few letters beyond Latin-1, so any other is written as its code point."""
    text = re.sub(r"[^ -~±À-ÿ]", lambda letter: f"(U+{ord(letter[0]):04X})", " ".join(text.split()))
    text = re.sub(r"[#$%&_{}\\^~<>|'`]|^[\[*]|,(?=,)", lambda letter: SPECIAL[letter[0]], text)
    text = re.sub(r",(?=[a-z])", r",\\allowbreak{}", text)  # a long list of parameters may wrap
    return re.sub(r"(?<![^ \[])-(?=\d)", "$-$", text).replace("--", "-{}-{}")
