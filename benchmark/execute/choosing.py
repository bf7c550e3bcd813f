"""Choosing an executor from a user's flags."""

import re

from benchmark.errors import InputError, unknown, whole_number
from benchmark.execute.executor import Executor
from benchmark.execute.local import LocalExecutor
from benchmark.execute.slurm import Slurm, SlurmExecutor
from benchmark.registry.names import with_parameters

MOST_WORKERS = 1024
SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400}


def choose_executor(choice: str, workers: int | None, timeout: float | str | None) -> Executor:
    if workers is not None:
        workers = whole_number("workers", workers, 1, MOST_WORKERS)
    seconds = None if timeout is None else _duration(timeout)
    name, _, options = choice.partition(":")
    if name.lower() == "slurm":
        slurm = with_parameters("slurm", Slurm(), options, "See the manual's page on long runs")
        return SlurmExecutor(slurm.component, workers, seconds)
    if choice.lower() != "local":
        raise unknown("executor", choice, ["local", "slurm"])
    return LocalExecutor(workers, seconds)


def _duration(given: float | str) -> float:
    match = re.fullmatch(r"(\d{1,8}\.?\d*|\.\d+) *([a-z]*)", str(given).strip().lower())
    if not match or match[2] not in SECONDS or not float(match[1]):
        raise InputError(f"cannot use {given!r} as the timeout: write a time above zero, such as 90, 30m or 2h")
    return float(match[1]) * SECONDS[match[2]]
