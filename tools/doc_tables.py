"""Rewrite the generated tables in the README, the manual and the replication report, and their pictures.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re
import sys

import typer
from tabulate import tabulate

from tables.backdoor import BACKDOOR_TABLES
from tables.beyond import BEYOND_TABLES
from tables.claims import CLAIM_TABLES
from tables.clean import CLEAN_TABLES
from tables.figures import draw_figures
from tables.orderings import ORDERING_TABLES
from tables.picture import draw
from tables.reference import REFERENCE_TABLES
from tables.speed import SPEED_TABLES
from tables.stored import ROOT, Tables
from tables.values import VALUE_TABLES

TABLES: Tables = {
    **BACKDOOR_TABLES,
    **BEYOND_TABLES,
    **CLAIM_TABLES,
    **CLEAN_TABLES,
    **ORDERING_TABLES,
    **REFERENCE_TABLES,
    **SPEED_TABLES,
    **VALUE_TABLES,
}


def render(found: re.Match[str]) -> str:
    table = tabulate(TABLES[found[1]](), headers="keys", tablefmt="github", disable_numparse=True)
    return f"<!-- table: {found[1]} -->\n\n{table}\n\n<!-- end -->"


def main(check: bool = False) -> None:
    """Rewrite the tables. With --check, change nothing, and fail if one is out of date."""
    for page in [ROOT / "README.md", ROOT / "leaderboard" / "replication.md", *(ROOT / "docs").glob("*.md")]:
        old = page.read_text(encoding="utf-8")
        new = re.sub(r"<!-- table: (\S+) -->.*?<!-- end -->", render, old, flags=re.DOTALL)
        if new != old:
            if check:
                sys.exit(f"{page} is out of date: run tools/doc_tables.py")
            page.write_text(new, encoding="utf-8")
    if not check:
        draw(ROOT / "docs" / "findings.png")
        draw_figures(ROOT / "leaderboard" / "figures")


if __name__ == "__main__":
    typer.run(main)
