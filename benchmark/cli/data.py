"""`benchmark inspect`, `poison` and `scan`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchmark.api import data as api
from benchmark.cli.output import PluginOption, Style, StyleOption, print_summary

Data = Annotated[str, Argument(help="A task's name, a Minari id, or a path.", metavar="DATA")]
Env = Annotated[str | None, Option(metavar="ID", help="The Gymnasium environment that the data came from.")]
Rate = Annotated[str | None, Option(metavar="SHARE", help="The share of rows that may change, as 0.05 or 5%.")]
Magnitude = Annotated[str | None, Option(metavar="SHARE", help="How far a value may move.")]
Access = Annotated[str | None, Option(metavar="SHARE", help="The share of the data that the attacker sees.")]
Seed = Annotated[int, Option(metavar="N", help="As in a run.")]
Profile = Annotated[str | None, Option(metavar="NAME", help="The size of a built-in task's data, and of agents.")]
Force = Annotated[bool, Option("--force", help="Replace an output that exists.")]
WRITTEN = "A folder for Minari, or a file that ends in .hdf5 or .npz."


def inspect(
    data: Data,
    attack: Annotated[str | None, Option(metavar="NAME", help="Show coverage after this attack too.")] = None,
    learner: Annotated[str | None, Option(metavar="NAME", help="Show how the data covers this one's policy.")] = None,
    analysis: Annotated[
        list[str] | None, Option(metavar="NAME", help="Such as coverage:length=3.  [default: all]")
    ] = None,
    rate: Rate = None,
    magnitude: Magnitude = None,
    access: Access = None,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Plot pattern frequencies and the elbow.")] = None,
    env: Env = None,
    seed: Seed = 0,
    profile: Profile = None,
    plugin: PluginOption = None,
    style: StyleOption = Style.TABLE,
) -> None:
    """Show a dataset's size, returns, faults and coverage."""
    summary = api.inspect(
        data,
        attack=attack,
        learner=learner,
        analysis=analysis,
        rate=rate,
        magnitude=magnitude,
        access=access,
        plot=plot,
        env=env,
        seed=seed,
        profile=profile,
        plugins=plugin or (),
    )
    print_summary(summary, style)


def poison(
    data: Data,
    attack: Annotated[str, Option(metavar="NAME", help="An attack, such as csdpc.")],
    output: Annotated[Path, Option(metavar="PATH", help=WRITTEN)],
    rate: Rate = None,
    magnitude: Magnitude = None,
    access: Access = None,
    force: Force = False,
    env: Env = None,
    seed: Seed = 0,
    profile: Profile = None,
    plugin: PluginOption = None,
    style: StyleOption = Style.TABLE,
) -> None:
    """Write a poisoned copy of a dataset."""
    summary = api.poison(
        data,
        attack,
        output,
        rate=rate,
        magnitude=magnitude,
        access=access,
        force=force,
        env=env,
        seed=seed,
        profile=profile,
        plugins=plugin or (),
    )
    print_summary(summary, style)


def scan(
    data: Data,
    defense: Annotated[str, Option(metavar="NAME", help="A detector.")] = api.DEFAULT_DETECTOR,
    output: Annotated[Path | None, Option(metavar="PATH", help=f"The data without what is flagged. {WRITTEN}")] = None,
    scores: Annotated[Path | None, Option(metavar="FILE.csv", help="Each row's score and flag.")] = None,
    force: Force = False,
    env: Env = None,
    seed: Seed = 0,
    profile: Profile = None,
    plugin: PluginOption = None,
    style: StyleOption = Style.TABLE,
) -> None:
    """Look for poison in a dataset."""
    summary = api.scan(
        data,
        defense,
        output=output,
        scores=scores,
        force=force,
        env=env,
        seed=seed,
        profile=profile,
        plugins=plugin or (),
    )
    print_summary(summary, style)
