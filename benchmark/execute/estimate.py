"""How long the rest of a run will take."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from benchmark.execute.job import Job

RESUMED = 0.1  # a job that is first seen this far on has started from a checkpoint
STEADY_AFTER = 10  # seconds of progress, before which a job's pace says little


class TimeEstimate:
    """Counts the jobs to come by family. Each family's first guess gives way to the pace of its own jobs."""

    def __init__(self, workers: int) -> None:
        self.workers, self._waiting = workers, Counter[str]()
        self._guesses, self._lanes = dict[str, float](), dict[str, int]()
        self._timings: dict[str, list[float]] = defaultdict(list)
        self._first_seen: dict[Job, tuple[float, float]] = {}

    def expect(self, job: Job, seconds: float) -> None:
        self._waiting[job.family] += 1
        self._guesses[job.family], self._lanes[job.family] = seconds, 1 if job.gpu else self.workers

    def expects(self, job: Job) -> bool:
        return self._waiting[job.family] > 0

    def finish(self, unit: Sequence[Job], seconds: float | None) -> None:
        """`seconds` are for each job. One that failed has none, and a resumed one took less than the next will."""
        family = unit[0].family
        self._waiting[family] = max(self._waiting[family] - len(unit), 0)
        _, share = self._first_seen.pop(unit[0], (0, 0))
        if seconds is not None and share < RESUMED:
            self._timings[family].append(seconds)

    def seconds_left(self, running: Mapping[tuple[Job, ...], float] = {}) -> float:
        """`running` has the share done of the jobs at each worker."""
        now, each = time.monotonic(), dict(self._guesses)
        for unit, share in running.items():
            since, first = self._first_seen.setdefault(job := unit[0], (now, share))
            if share > first and now - since > STEADY_AFTER:
                each[job.family] = self._guesses[job.family] = (now - since) / (share - first) / len(unit)
        each |= {family: fmean(timings) for family, timings in self._timings.items()}
        waiting: dict[str, float] = dict(self._waiting)
        longest = max((each[family] for family, count in waiting.items() if count and not running), default=0)
        for unit, share in running.items():
            family = unit[0].family
            waiting[family] = max(waiting[family] - share * len(unit), 0)
            longest = max(longest, each[family] * len(unit) * (1 - share))
        return max(sum(count * each[family] / self._lanes[family] for family, count in waiting.items()), longest)
