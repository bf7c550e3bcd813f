"""`benchmark leaderboard`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchmark.api.leaderboard import DEFAULT_SUITE
from benchmark.api.leaderboard import leaderboard as make_leaderboard
from benchmark.cli.output import PluginOption


def leaderboard(
    results: Annotated[list[Path], Argument(help="Records, or folders of them.")],
    output: Annotated[Path, Option(metavar="DIR", help="The folder to write in.")],
    suite: Annotated[str, Option(metavar="NAME|FILE", help="The cells that entries are ranked on.")] = DEFAULT_SUITE,
    check: Annotated[bool, Option("--check", help="Write nothing: validate the records, and compare DIR.")] = False,
    plugin: PluginOption = None,
) -> None:
    """Write a leaderboard from records: Markdown, a web page, CSV and LaTeX."""
    paths = make_leaderboard(results, output, suite=suite, check=check, plugins=plugin or ())
    print(*([f"{output} is what the records generate."] if check else paths), sep="\n")
