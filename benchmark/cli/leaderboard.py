"""`benchmark leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark.errors import InputError


def leaderboard(
    results: Annotated[list[Path], typer.Argument(help="Records, or folders of them.")],
    output: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write README.md in.")],
) -> None:
    """Write a Markdown leaderboard from records."""
    from benchmark.report import leaderboard as markdown
    from benchmark.report.records import read_records

    text, page = markdown.leaderboard(read_records(results)), output / "README.md"
    if page.exists() and markdown.SIGNATURE.encode() not in page.read_bytes():
        raise InputError(f"{page} is not a leaderboard, and would be overwritten: choose another --output")
    output.mkdir(parents=True, exist_ok=True)
    page.write_text(text, encoding="utf-8")
    print(page)
