"""Saying what a run would compute, and about how long that would take, without computing it."""

from collections import Counter
from functools import cache
from pathlib import Path
from statistics import fmean

from benchmark.cache.store import Entry
from benchmark.execute.estimate import TimeEstimate
from benchmark.execute.executor import Executor
from benchmark.execute.job import Job
from benchmark.plan.plan import Plan
from benchmark.protocol.measurement import Measurement
from benchmark.report.results import Result

SEEDS_AT_ONCE = 1_000


class Forecast:
    """Takes the cells through the stages against the cache alone. `jobs` counts, by stage, those that would run."""

    def __init__(self, plan: Plan, executor: Executor) -> None:
        self.jobs, self.estimate = Counter[str](), TimeEstimate(executor.width)
        self._timings, self._store = cache(executor.store.timings), executor.store
        self._entries, self._missing = dict[str, Entry](), set[str]()
        self.results = [self._result(measured) for measured, _ in plan.measure(self._look_up, SEEDS_AT_ONCE)]
        self.cached = len(self._entries) - len(self._missing)

    def _look_up(self, jobs: list[Job]) -> dict[str, Entry]:
        for job in jobs:
            if job.key not in self._entries:
                self._entries[job.key] = (self._timings(job.family) and self._store.get(job.key)) or self._stand_in(job)
        return self._entries

    def _stand_in(self, job: Job) -> Entry:
        """It has no facts, and its key as its digest."""
        seconds = fmean(self._timings(job.family) or [job.typical_seconds()])
        self.jobs[job.function.stage] += 1
        self.estimate.expect(job, seconds)
        self._missing.add(job.key)
        return Entry(Path(job.key), job.key, {}, seconds)

    def _result(self, measured: Measurement) -> Result:
        cell, seeds, declined = measured.cell, measured.seeds, measured.declined
        cached = [entry.digest not in self._missing for stage in measured.evidence or () for entry in stage.values()]
        return (
            cell.labels
            | cell.budget
            | {"profile": measured.job.profile.name, "seeds": len(seeds), "first_seed": seeds.start}
            | {"status": "skipped" if declined else "cached" if all(cached) else "to run", "note": declined}
            | {"cached": None if declined else fmean(cached)}
        )
