"""The leaderboard as a LaTeX document, whose tables can be copied into a paper one by one."""

import re
from functools import lru_cache

from benchmark.board.sections import SIGNATURE, Section, Table

PREAMBLE = rf"""% {SIGNATURE}
\documentclass{{article}}
\usepackage[T1]{{fontenc}}
\usepackage[landscape,margin=15mm]{{geometry}}
\usepackage{{array,booktabs,longtable}}
\begin{{document}}
\small"""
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
    parts = [PREAMBLE]
    for section in sections:
        for kind in section.rankings:
            parts.append(_table(section.ranking_table(kind), f"{kind.title()}s, {section.title}. {section.basis}"))
        cells = [{name: row[name] for name in row if name in FOR_A_PAPER} for row in section.cell_table()]
        parts.append(_table(cells, f"Cells, {section.title}. Verdicts are corrected for their number."))
    return "\n\n".join([*parts, "\\end{document}\n"])


def _table(rows: Table, caption: str) -> str:
    columns = "".join(
        WRAPPED if max(len(row[name]) for row in rows) > MOST_LETTERS else "l" if name in TEXT else "r"
        for name in rows[0]
    )
    header, *body = (" & ".join(map(_escape, line)) + r" \\" for line in (rows[0], *(row.values() for row in rows)))
    head = [rf"\caption{{{_escape(caption)}}} \\", r"\toprule", header, r"\midrule"]
    again = [r"\endfirsthead", *head[1:], r"\endhead"]
    return "\n".join([rf"\begin{{longtable}}{{{columns}}}", *head, *again, *body, r"\bottomrule", r"\end{longtable}"])


@lru_cache(maxsize=4096)
def _escape(text: str) -> str:
    """pdfLaTeX has few letters beyond Latin-1, so any other is written as its code point."""
    text = re.sub(r"[^ -~À-ÿ]", lambda letter: f"(U+{ord(letter[0]):04X})", " ".join(text.split()))
    text = re.sub(r"[#$%&_{}\\^~<>|'`]|^[\[*]|,(?=,)", lambda letter: SPECIAL[letter[0]], text)
    text = re.sub(r",(?=[a-z])", r",\\allowbreak{}", text)  # a long list of parameters may wrap
    return re.sub(r"(?<![^ \[])-(?=\d)", "$-$", text).replace("--", "-{}-{}")
