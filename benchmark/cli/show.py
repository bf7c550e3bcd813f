"""`benchmark show`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchmark.api import showing
from benchmark.cli.output import PluginOption


def show(
    record: Annotated[Path, Argument(help="A record that `benchmark run` wrote.")],
    seed: Annotated[int | None, Option(metavar="N", help="One seed alone.  [default: all, or the first]")] = None,
    output: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write in.  [default: plots, beside the record]")
    ] = None,
    plugin: PluginOption = None,
) -> None:
    """Plot a cell's training curves, and draw its task with the agents and the poison."""
    folder = output or record.parent / "plots"
    for name in showing.show(record, folder, seed=seed, plugins=plugin or ()):
        print(folder / showing.picture_name(record, name))
