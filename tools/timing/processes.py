"""Taking measurements in processes of their own, one a core, each with one thread."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from loky import cpu_count

CORES = int(cpu_count())
Result = dict[str, Any]


class Timing(NamedTuple):
    value: Any
    peak_mb: float


def _measured(job: tuple[Callable[..., Any], tuple[Any, ...]]) -> Timing:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # d3rlpy logs to stdout
    value = job[0](*job[1])
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Timing(value, max(peaks) / 2**10)


def in_processes(function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Timing]:
    """A new process for each call, so that each has its own peak memory."""
    with ProcessPoolExecutor(CORES, get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(_measured, [(function, arguments) for arguments in calls]))


def on_every_core(function: Callable[..., float], *arguments: Any) -> Timing:
    values, peaks = zip(*in_processes(function, [arguments] * CORES), strict=True)
    return Timing(fmean(values), max(peaks))


def seconds(work: Callable[[], object], patience: float = 0.5) -> float:
    """The best of up to nine calls, as many as `patience` seconds allow."""
    times = list[float]()
    while len(times) < 9 and sum(times) < patience:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*words: object, home: Path) -> Timing:
    """Its seconds, and the peak of the memory that it and its workers hold together, looked at 20 times a second."""
    began, peak, arguments = time.perf_counter(), 0.0, [sys.executable, "-m", "benchmark", *map(str, words)]
    with (home / f"{os.getpid()}.log").open("w+") as log:
        process = subprocess.Popen(arguments, stdout=log, stderr=log, env=os.environ | {"BENCHMARK_HOME": str(home)})
        while process.poll() is None:
            peak = max(peak, _held(process.pid))
            time.sleep(0.05)
        log.seek(0)
        assert not process.returncode, (words, log.read())
    return Timing(time.perf_counter() - began, peak)


def _held(pid: int) -> float:
    """Pages that processes share count once in each, so this errs high."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
        return pages * resource.getpagesize() / 2**20 + sum(_held(int(child)) for child in children)
    return 0
