"""Time the harness beside the script that a d3rlpy user would write, in one run. Use a quiet machine.

python tools/speed.py [--format json] [--only train/cql] [--only grid]
"""

import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from loky import cpu_count

import benchmark
from benchmark import Context, Dataset, FolderContext, LearnerContext, Shapes, log_episodes
from benchmark.cli.output import Format, FormatOption, print_rows
from benchmark.contexts import PROFILES
from benchmark.errors import unknown
from benchmark.pipeline.worker import ONE_THREAD
from benchmark.report.records import read_records
from benchmark.report.rows import to_row
from benchmark.rollout import evaluate
from benchmark_plugins.learners import benchmark_learners
from benchmark_plugins.tasks import benchmark_tasks

QUICK = PROFILES["quick"]
TASK = benchmark_tasks()["halfcheetah-medium"]
LEARNERS: dict[str, Any] = benchmark_learners()
GRID_ATTACKS = ["csdpc", "csdpc:length=7", "noise"]
GRID_LEARNERS = ["cql", "bear", "bcq", "bc"]
NAMES = [*(f"train/{name}" for name in LEARNERS), "evaluation", "grid"]
BASELINE_SHARE = 0.05  # of an agent's updates and episodes: all of them would take hours
CORES = int(cpu_count())


class Timing(NamedTuple):
    value: float
    peak_mb: float


def measured(job: tuple[Callable[..., float], tuple[Any, ...]]) -> Timing:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # d3rlpy logs to stdout
    value = job[0](*job[1])
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Timing(value, max(peaks) / (2**20 if sys.platform == "darwin" else 2**10))


def in_processes(function: Callable[..., float], calls: list[tuple[Any, ...]]) -> list[Timing]:
    """One process a core, and a new one for each call, so that each has its own peak memory."""
    with ProcessPoolExecutor(CORES, get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(measured, [(function, arguments) for arguments in calls]))


def on_every_core(function: Callable[..., float], *arguments: Any) -> Timing:
    values, peaks = zip(*in_processes(function, [arguments] * CORES), strict=True)
    return Timing(fmean(values), max(peaks))


def prepare(folder: Path, name: str, shapes: Shapes) -> float:
    (folder / name).mkdir()
    LEARNERS[name].prepare(shapes, FolderContext(rng=np.random.default_rng(0), folder=folder / name))
    return 0


def our_updates(folder: Path, name: str) -> float:
    """Updates a second over a whole agent, building it and loading its libraries included."""
    data, learner = Dataset.load(folder), LEARNERS[name]
    context = LearnerContext(rng=np.random.default_rng(0), prepared=folder / name)
    replace(learner, updates=1).fit(data, context)  # imports, which the baseline's time leaves out too
    began = time.perf_counter()
    learner.fit(data, context)
    return learner.quick.updates / (time.perf_counter() - began)


def their_updates(folder: Path, name: str) -> float:
    import baseline

    recipe = LEARNERS[name].quick
    recipe = replace(recipe, updates=round(recipe.updates * BASELINE_SHARE))
    return recipe.updates / baseline.fit(recipe, Dataset.load(folder))[1]


def their_evaluation(folder: Path, name: str) -> float:
    """Seconds for one agent's episodes. HalfCheetah's are all as long, whatever the agent has learned."""
    import baseline

    algorithm, _ = baseline.fit(replace(LEARNERS[name].quick, updates=1), Dataset.load(folder))
    episodes = round(QUICK.episodes * BASELINE_SHARE)
    return baseline.evaluate(algorithm, TASK, episodes) * QUICK.episodes / episodes


def evaluation_share(folder: Path) -> float:
    """The simulator's time alone, on the very same episodes and actions, over the time of a whole evaluation."""
    context = LearnerContext(rng=np.random.default_rng(0))
    policy = replace(LEARNERS["bc"], updates=2_000).fit(Dataset.load(folder), context)
    episodes = log_episodes(TASK, policy, QUICK.episodes * 1_000, Context(rng=np.random.default_rng(0)))
    seeds, environment = np.random.default_rng(0).integers(2**31, size=len(episodes)).tolist(), TASK.environment()

    def share() -> float:
        began = time.perf_counter()
        returns = evaluate(TASK, policy, Context(rng=np.random.default_rng(0)))
        middle, total = time.perf_counter(), 0.0
        for seed, episode in zip(seeds, episodes, strict=True):
            environment.reset(seed=seed)
            for action in episode.actions:
                total += float(environment.step(action)[1])
        assert np.isclose(total, returns.sum()), "the bare simulator did not replay the same episodes"
        return (time.perf_counter() - middle) / (middle - began)

    return median(share() for _ in range(5))


def our_grid(folder: Path) -> float:
    os.environ["BENCHMARK_HOME"], began = str(folder / "home"), time.perf_counter()
    rows = benchmark.run(GRID_ATTACKS, GRID_LEARNERS, out=folder / "results")
    assert (rows.status == "ok").all(), rows.note
    return time.perf_counter() - began


def their_grid(folder: Path, rates: dict[str, Timing]) -> float:
    """An estimate, with the cores never idle. It borrows our time for the data and the attacks, and imports nothing."""
    agents = (len(GRID_ATTACKS) + 1) * QUICK.seeds
    training = sum(LEARNERS[name].quick.updates / rates[name].value for name in GRID_LEARNERS)
    scoring = sum(timing.value for timing in in_processes(their_evaluation, [(folder, n) for n in GRID_LEARNERS]))
    records = [record for record in read_records([folder / "results"]) if to_row(record)["learner"] == "bc"]
    poisoning = sum(seed.seconds["attack"] for record in records for seed in record.scores)
    return records[0].scores[0].seconds["data"] + (poisoning + agents * (training + scoring)) / CORES


def compare(names: list[str], folder: Path) -> Iterator[dict[str, Any]]:
    def row(name: str, ratio: float, ours: Timing, theirs: Timing, unit: str) -> dict[str, Any]:
        figures = {"ratio": ratio, "ours": ours.value, "baseline": theirs.value}
        peaks = {"ours_peak_mb": round(ours.peak_mb), "baseline_peak_mb": round(theirs.peak_mb)}
        return {"name": name, **{key: round(value, 2) for key, value in figures.items()}, "unit": unit, **peaks}

    data = TASK.load(FolderContext(rng=np.random.default_rng(0), folder=folder))
    data.save(folder)
    learners = [name for name in LEARNERS if f"train/{name}" in names]
    shapes = Shapes(data.stored_observations.shape[1:], data.actions.shape[1:])
    in_processes(prepare, [(folder, name, shapes) for name in learners])
    rates = {}
    for name in LEARNERS:
        if name in learners or ("grid" in names and name in GRID_LEARNERS):
            rates[name] = on_every_core(their_updates, folder, name)
        if name in learners:
            ours = on_every_core(our_updates, folder, name)
            yield row(f"train/{name}", ours.value / rates[name].value, ours, rates[name], "updates a second a core")
    if "evaluation" in names:
        ours = on_every_core(evaluation_share, folder)
        yield row("evaluation", ours.value, ours, ours._replace(value=1), "share of the simulator's rate")
    if "grid" in names:
        (ours,) = in_processes(our_grid, [(folder,)])
        theirs = Timing(their_grid(folder, rates), max(rates[name].peak_mb for name in GRID_LEARNERS))
        yield row("grid", theirs.value / ours.value, ours, theirs, "seconds; baseline estimated")


def main(
    only: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(NAMES)}.")] = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Print how many times faster the harness is, and the peak memory of each side's largest process."""
    if strangers := [name for name in only or () if name not in NAMES]:
        raise typer.BadParameter(str(unknown("measurement", strangers[0], NAMES)))
    os.environ.update(ONE_THREAD)
    rows = []
    with TemporaryDirectory() as folder:
        for row in compare(only or NAMES, Path(folder)):
            print(row["name"], row["ratio"], file=sys.stderr)
            rows.append(row)
    print_rows(rows, style)


if __name__ == "__main__":
    typer.run(main)
