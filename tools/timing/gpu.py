"""Training on a GPU, beside d3rlpy's own compiled graphs on the same card."""

import time
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

import benchmark
from benchmark import InputError, LearnerContext, Profile
from benchmark.execute.devices import find_gpu
from timing.logs import log_path
from timing.processes import CORES, Result, command, in_processes
from timing.training import LEARNERS, PAPER, QUICK

JOBS = (("cql", QUICK), ("cql", PAPER), ("iql", PAPER))
UPDATES = 800  # the pace is that of the second half, which leaves out compiling


def _our_rate(folder: Path, name: str, profile: Profile, width: int) -> float:
    data, marks = benchmark.load_data(log_path(folder, "1M rows")), list[tuple[float, float]]()

    def mark(share: float) -> None:
        marks.append((share * UPDATES, time.perf_counter()))

    contexts = [
        LearnerContext(rng=rng, profile=profile, device="cuda", stack=width, progress=mark)
        for rng in np.random.default_rng(0).spawn(width)
    ]
    replace(LEARNERS[name], updates=UPDATES).fit_many((data, context) for context in contexts)
    return width * _pace(marks)


def _their_rate(folder: Path, name: str, profile: Profile) -> float:
    from timing import baseline

    data, marks = benchmark.load_data(log_path(folder, "1M rows")), list[tuple[float, float]]()
    recipe = replace(LEARNERS[name].recipe(profile), updates=UPDATES)
    baseline.fit(recipe, data, "cuda", lambda _, epoch, step: marks.append((step, time.perf_counter())))
    return _pace(marks)


def _pace(marks: list[tuple[float, float]]) -> float:
    """Updates a second. Both sides wait for the GPU between marks, so its queue hides no work."""
    (first, began), (last, ended) = marks[len(marks) // 2], marks[-1]
    return (last - first) / (ended - began)


def measure(folder: Path) -> Iterator[Result]:
    if not (card := find_gpu()) or not LEARNERS["cql"].stack_width(PAPER, card.memory):
        raise InputError("there is no GPU that torch can use")
    machine = {"card": card.name, "torch": version("torch"), "cores": CORES}
    for name, profile in JOBS:
        width = LEARNERS[name].stack_width(profile, card.memory)
        ((ours, _),) = in_processes(_our_rate, [(folder, name, profile, width)])
        ((theirs, _),) = in_processes(_their_rate, [(folder, name, profile)])
        figures = {"stack": width, "ours": round(ours, 1), "baseline": round(theirs, 1)}
        yield {"learner": name, "profile": profile.name} | figures | machine


def main_job(folder: Path) -> Iterator[Result]:
    """From an empty cache, on each device."""
    if not (card := find_gpu()):
        raise InputError("there is no GPU")
    for device in ("cuda", "cpu"):
        (home := folder / device).mkdir()
        words = "run", "--attack", "csdpc", "--learner", "cql", "--device", device, "--out", home / "results"
        first, again = (round(command(*words, home=home).value, 1) for _ in range(2))
        yield {"device": device, "seconds": first, "cached": again} | {
            "card": card.name,
            "torch": version("torch"),
            "cores": CORES,
        }
