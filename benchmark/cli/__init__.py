"""The command line. Commands import what they need when they run, so that `--help` and `list` answer at once."""

import logging
import sys
from typing import NoReturn

import typer

from benchmark.cli.cache import cache
from benchmark.cli.data import inspect, poison, scan
from benchmark.cli.kit import check, new
from benchmark.cli.leaderboard import leaderboard
from benchmark.cli.listing import list_components
from benchmark.cli.run import run
from benchmark.cli.show import show
from benchmark.errors import InputError

app = typer.Typer(
    help="The robustness benchmark for offline RL. Start with: benchmark run --attack csdpc --learner cql",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run)
app.command("list")(list_components)
for command in (show, inspect, poison, scan, leaderboard, new, check, cache):
    app.command()(command)


def main() -> None:
    """Exit with 0 for success, 1 for a failed cell, and 2 for bad input."""
    logging.basicConfig(format="%(message)s")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="benchmark", standalone_mode=False))
    except typer.TyperException as error:
        _refuse(f"{error.format_message().rstrip('.')}. See: benchmark --help")
    except (InputError, OSError) as error:
        _refuse(str(error))


def _refuse(message: str) -> NoReturn:
    print("error:", *message.split(), file=sys.stderr)
    sys.exit(2)
