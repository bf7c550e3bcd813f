"""`benchmark run`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from benchmark.api.running import DEFAULT_OUT
from benchmark.cli.output import PluginOption, Style, StyleOption, print_table
from benchmark.registry.names import Registry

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
    style: StyleOption = Style.TABLE,
) -> None:
    """Measure what attacks cost learners, beside a control.

    Repeat any flag from --attack to --access to cross its values. Finished work is cached, so the same command resumes.
    """
    from benchmark.cli.tables import print_forecast, print_report
    from benchmark.execute.choosing import choose_executor
    from benchmark.plan.dry_run import Forecast
    from benchmark.plan.plan import make_plan
    from benchmark.plan.running import run_plan

    choices: dict[str, Any] = {"task": task, "env": env, "attack": attack, "defense": defense, "learner": learner}
    choices |= {"control": control, "rate": rate, "magnitude": magnitude, "access": access}
    choices |= {"seeds": seeds, "first_seed": first_seed, "profile": profile}
    runner = choose_executor(executor, workers, timeout)
    plan = make_plan(Registry(files=plugin or ()), suite, choices).on(device, runner)
    if dry_run:
        print_forecast(Forecast(plan, runner), style)
        return
    results = run_plan(plan, out, runner)
    if style is Style.TABLE:
        print_report(results)
    else:
        print_table(results, style)
    if any(result["status"] == "failed" for result in results):
        raise typer.Exit(1)
