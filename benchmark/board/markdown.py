"""The leaderboard as Markdown."""

import re
from functools import lru_cache

from tabulate import DataRow, TableFormat, tabulate

from benchmark.board.sections import INTRODUCTION, SIGNATURE, Section, Table

FILES = "[index.html](index.html) adds plots, and each cell's seeds, audit and command. CSV and LaTeX lie beside it."
LINE = DataRow("| ", " | ", " |")
# So that one new cell changes one line.
UNPADDED = TableFormat(None, lambda widths, _: "|" + " --- |" * len(widths), None, None, LINE, LINE, 0, None)


def markdown(sections: list[Section]) -> str:
    parts = [f"<!-- {SIGNATURE} -->\n# Leaderboard", INTRODUCTION, FILES]
    for section in sections:
        parts += [f"## {_escape(section.title)}", _escape(section.basis)]
        parts += [_table(table) for _, table, _ in section.summaries()]
        parts.append(_table(section.cell_table()))
    return "\n\n".join(parts) + "\n"


def _table(table: Table) -> str:
    lines = [list(map(_escape, line.values())) for line in table]
    return tabulate(lines, list(table[0]), UNPADDED, stralign=None, disable_numparse=True)


@lru_cache(maxsize=4096)
def _escape(text: str) -> str:
    """Keep text from becoming markup. Brackets make a link only before a parenthesis."""
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
