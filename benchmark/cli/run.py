"""`benchmark run`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from benchmark.api.running import DEFAULT_OUT, set_up
from benchmark.cli.output import Format, FormatOption, PluginOption, print_rows

Several = list[str] | None


def run(
    attack: Annotated[Several, Option(metavar="NAME", help="An attack, such as csdpc or csdpc:length=7.")] = None,
    learner: Annotated[Several, Option(metavar="NAME", help="A learner, such as cql.")] = None,
    task: Annotated[
        Several, Option(metavar="NAME", help="A name, a Minari id or a path.  [default: the attack's]")
    ] = None,
    env: Annotated[Several, Option(metavar="ID", help="The Gymnasium environment for a data file.")] = None,
    defense: Annotated[Several, Option(metavar="NAME", help="A defense, or none.")] = None,
    control: Annotated[Several, Option(metavar="NAME", help="The attack to compare the others with.")] = None,
    rate: Annotated[
        Several, Option(metavar="SHARE", help="The share of rows that may change.  [default: the attack's; mostly 1%]")
    ] = None,
    magnitude: Annotated[
        Several, Option(metavar="SHARE", help="How far a value may move.  [default: the attack's; mostly 0.05]")
    ] = None,
    access: Annotated[
        Several, Option(metavar="SHARE", help="The share of the data that the attacker sees.  [default: all]")
    ] = None,
    suite: Annotated[str | None, Option(metavar="NAME|FILE", help="A named grid. Flags override it.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="How many seeds.  [default: 5, or 2 for smoke]")] = None,
    first_seed: Annotated[int | None, Option(metavar="N", help="Develop from 0; publish from 1000 up.")] = None,
    profile: Annotated[str | None, Option(metavar="NAME", help="smoke, quick or paper.  [default: quick]")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Worker processes.  [default: one a core]")] = None,
    device: Annotated[
        str | None, Option(metavar="cpu|cuda", help="Where agents train.  [default: a GPU, if any]")
    ] = None,
    executor: Annotated[str, Option(metavar="NAME", help="local, or slurm:partition=P,time=MINUTES,gpus=N.")] = "local",
    timeout: Annotated[
        str | None, Option(metavar="TIME", help="Fail a cell if one job takes longer, as 90 or 2h.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where each cell's record goes.")] = Path(DEFAULT_OUT),
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells, what is cached, and the time needed.")] = False,
    plugin: PluginOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Measure what attacks cost learners, beside a control.

    Repeat any flag from --attack to --access to cross its values. Finished work is cached, so the same command resumes.
    """
    from benchmark.cli.tables import print_forecast, print_report
    from benchmark.pipeline.dry_run import forecast
    from benchmark.pipeline.runner import run_plan

    plan, chosen = set_up(locals() | {"plugins": plugin})
    if dry_run:
        print_forecast(forecast(plan, chosen), style)
        return
    rows = run_plan(plan, out, chosen)
    if style is Format.TABLE:
        print_report(rows)
    else:
        print_rows(rows, style)
    if any(row["status"] == "failed" for row in rows):
        raise typer.Exit(1)
