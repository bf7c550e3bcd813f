"""Training and evaluation, beside the script that a d3rlpy user would write."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import benchmark
from benchmark import Context, Dataset, FolderContext, LearnerContext, Profile, Shapes, log_episodes
from benchmark.contracts.context import PROFILES
from benchmark.report.folders import find_records
from benchmark_plugins.learners import benchmark_learners
from benchmark_plugins.tasks import benchmark_tasks
from timing.logs import log_path
from timing.processes import CORES, Result, Timing, command, in_processes, on_every_core

QUICK, PAPER = PROFILES["quick"], PROFILES["paper"]
TASK = benchmark_tasks()["halfcheetah-medium"]
LEARNERS: dict[str, Any] = benchmark_learners()
QUICK_LEARNERS = ("cql", "bear", "bcq", "bc", "awac", "iql", "td3+bc")
PAPER_UPDATES = {"cql": 40, "bc": 4_000, "iql": 500}  # a few seconds of each
GRID_ATTACKS, GRID_LEARNERS = ["csdpc", "csdpc:length=7", "noise"], ["cql", "bear", "bcq", "bc"]
BASELINE_SHARE = 0.05  # of an agent's updates and episodes: all of them would take hours
RATE = "updates a second a core"


def _row(name: str, ours: Timing, theirs: Timing, unit: str, rate: bool = True) -> Result:
    ratio = ours.value / theirs.value if rate else theirs.value / ours.value
    figures = {"ratio": ratio, "ours": ours.value, "baseline": theirs.value}
    peaks = {"ours_peak_mb": round(ours.peak_mb), "baseline_peak_mb": round(theirs.peak_mb)}
    return {"name": name, **{key: round(value, 2) for key, value in figures.items()}, "unit": unit, **peaks}


def _data(folder: Path, profile: Profile) -> Dataset:
    return benchmark.load_data(log_path(folder, "1M rows")) if profile == PAPER else Dataset.load(folder / "quick")


def _log_quick(folder: Path) -> None:
    if not (quick := folder / "quick").exists():
        quick.mkdir()
        TASK.load(FolderContext(rng=np.random.default_rng(0), folder=quick)).save(quick)


def _prepare(folder: Path, name: str, profile: Profile) -> None:
    (prepared := folder / f"{profile.name}-{name}").mkdir()
    context = FolderContext(rng=np.random.default_rng(0), profile=profile, folder=prepared)
    LEARNERS[name].prepare(Shapes.of(_data(folder, profile)), context)


def _our_updates(folder: Path, name: str, profile: Profile, updates: int) -> float:
    """Under quick, a whole agent, building it included. A few of paper's updates stand for all, so there it is not."""
    data, prepared = _data(folder, profile), folder / f"{profile.name}-{name}"

    def fit(count: int) -> float:
        began, context = (
            time.perf_counter(),
            LearnerContext(rng=np.random.default_rng(0), profile=profile, prepared=prepared),
        )
        replace(LEARNERS[name], updates=count).fit(data, context)
        return time.perf_counter() - began

    fit(1)  # imports, which the baseline's time leaves out too
    return (updates - 1) / (fit(updates) - fit(1)) if profile == PAPER else updates / fit(updates)


def _their_updates(folder: Path, name: str, profile: Profile, updates: int) -> float:
    from timing import baseline

    return updates / baseline.fit(replace(LEARNERS[name].recipe(profile), updates=updates), _data(folder, profile))[1]


def _rates(folder: Path, profile: Profile, counts: dict[str, int], share: float) -> Iterator[Result]:
    in_processes(_prepare, [(folder, name, profile) for name in counts])
    for name, updates in counts.items():
        theirs = on_every_core(_their_updates, folder, name, profile, round(updates * share))
        yield _row(f"train/{name}", on_every_core(_our_updates, folder, name, profile, updates), theirs, RATE)


def quick(folder: Path) -> Iterator[Result]:
    _log_quick(folder)
    yield from _rates(folder, QUICK, {name: LEARNERS[name].quick.updates for name in QUICK_LEARNERS}, BASELINE_SHARE)
    ours = on_every_core(_evaluation_share, folder)
    yield _row("evaluation", ours, ours._replace(value=1), "share of the simulator's rate")


def paper(folder: Path) -> Iterator[Result]:
    yield from _rates(folder, PAPER, PAPER_UPDATES, 1)


def eight_agents(folder: Path) -> Iterator[Result]:
    """Four seeds, each with a clean and an attacked agent. Memory does not grow with the updates, so they are few."""
    (home := folder / "eight").mkdir()
    task = "--task", log_path(folder, "1M rows"), "--env", "HalfCheetah-v5", "--out", home / "results"
    cell = "--attack", "csdpc", "--control", "csdpc", "--learner", f"cql:updates={PAPER_UPDATES['cql']}"
    shell = command("run", "--profile", "paper", "--device", "cpu", "--seeds", 4, *task, *cell, home=home)
    yield {"agents": 8, "workers": CORES, "seconds": round(shell.value), "peak_mb": round(shell.peak_mb)}


def _evaluation_share(folder: Path) -> float:
    """The simulator's time alone, on the very same episodes and actions, over the time of a whole evaluation."""
    context = LearnerContext(rng=np.random.default_rng(0))
    policy = replace(LEARNERS["bc"], updates=2_000).fit(_data(folder, QUICK), context)
    episodes = log_episodes(TASK, policy, QUICK.episodes * 1_000, Context(rng=np.random.default_rng(0)))
    seeds, environment = np.random.default_rng(0).integers(2**31, size=len(episodes)).tolist(), TASK.environment()

    def share() -> float:
        began = time.perf_counter()
        returns = TASK.evaluator().returns(policy, np.random.default_rng(0), QUICK.episodes, lambda _: None)
        middle, total = time.perf_counter(), 0.0
        for seed, episode in zip(seeds, episodes, strict=True):
            environment.reset(seed=seed)
            for action in episode.actions:
                total += float(environment.step(action)[1])
        assert np.isclose(total, sum(returns)), "the bare simulator did not replay the same episodes"
        return (time.perf_counter() - middle) / (middle - began)

    return median(share() for _ in range(3))


def _our_grid(folder: Path) -> float:
    os.environ["BENCHMARK_HOME"], began = str(folder / "grid"), time.perf_counter()
    rows = benchmark.run(GRID_ATTACKS, GRID_LEARNERS, device="cpu", out=folder / "results")
    assert (rows.status == "ok").all(), rows.note
    return time.perf_counter() - began


def _their_agent(folder: Path, name: str) -> float:
    """Seconds to train and score one. HalfCheetah's episodes are all as long, whatever the agent has learned."""
    from timing import baseline

    recipe, episodes = LEARNERS[name].quick, round(QUICK.episodes * BASELINE_SHARE)
    algorithm, training = baseline.fit(
        replace(recipe, updates=round(recipe.updates * BASELINE_SHARE)), _data(folder, QUICK)
    )
    return training / BASELINE_SHARE + baseline.evaluate(algorithm, TASK, episodes) * QUICK.episodes / episodes


def grid(folder: Path) -> Iterator[Result]:
    """Theirs is an estimate, with the cores never idle. It borrows our time for the data and the attacks."""
    _log_quick(folder)
    (ours,) = in_processes(_our_grid, [(folder,)])
    agents, peaks = zip(*in_processes(_their_agent, [(folder, name) for name in GRID_LEARNERS]), strict=True)
    records = [
        each
        for each in find_records([folder / "results"]).values()
        if getattr(each.settings.learner, "label", "") == "bc"
    ]
    poisoning = sum(seed.seconds["attack"] for record in records for seed in record.scores)
    work = poisoning + (len(GRID_ATTACKS) + 1) * QUICK.seeds * sum(agents)
    theirs = Timing(records[0].scores[0].seconds["data"] + work / CORES, max(peaks))
    yield _row("grid", ours, theirs, "seconds; baseline estimated", rate=False)
