"""The leaderboard as Markdown."""

import re
from functools import lru_cache

from benchmark.board.sections import INTRODUCTION, SIGNATURE, Section, Table

FILES = "[index.html](index.html) adds plots, and each cell's seeds, audit and command. CSV and LaTeX lie beside it."


def markdown(sections: list[Section]) -> str:
    parts = [f"<!-- {SIGNATURE} -->\n# Leaderboard", INTRODUCTION, FILES]
    for section in sections:
        parts += [f"## {_escape(section.title)}", _escape(section.basis)]
        parts += [_table(section.ranking_table(kind)) for kind in section.rankings]
        parts.append(_table(section.cell_table()))
    return "\n\n".join(parts) + "\n"


def _table(rows: Table) -> str:
    """Columns are not padded, so that one new row changes one line."""
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(map(_escape, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@lru_cache(maxsize=4096)
def _escape(text: str) -> str:
    """Keep text from becoming markup. Brackets make a link only before a parenthesis."""
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
