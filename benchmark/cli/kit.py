"""`benchmark new` and `check`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchmark.cli.output import PluginOption
from benchmark.registry.names import Registry


def new(
    name: Annotated[str, Argument(help="The name of the package and its component, such as my-attack.")],
    kind: Annotated[str, Option(metavar="KIND", help="attack, defense, learner or task.")],
) -> None:
    """Write an installable plugin package, with a working component and a test."""
    from benchmark.kit.scaffold import write_package

    print(write_package(name, kind, Path()), end="")


def check(
    name: Annotated[str, Argument(help="A component, with any parameters.")],
    plugin: PluginOption = None,
) -> None:
    """Test that a component keeps its contract."""
    from benchmark.kit.contract import check_contract

    registry, passed = Registry(files=plugin or ()), True
    for kind, named in registry.find_any(name):
        with redirect_stdout(sys.stderr):
            outcomes = check_contract(named.component, registry)
        print(f"{named.label} ({kind})")
        for outcome in outcomes:
            print(f"  FAILED  {outcome.check}: {outcome.problem}" if outcome.problem else f"  ok      {outcome.check}")
            passed &= not outcome.problem
    if not passed:
        raise typer.Exit(1)
