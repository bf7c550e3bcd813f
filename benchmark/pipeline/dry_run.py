"""Saying what a run would compute, and about how long that would take, without computing it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmark.garbage import without_collecting
from benchmark.pipeline.batches import measure
from benchmark.pipeline.executor import Executor
from benchmark.pipeline.outlook import Outlook
from benchmark.pipeline.plan import Plan
from benchmark.pipeline.stages.job import Job
from benchmark.pipeline.store import Entry, Store
from benchmark.pipeline.worker import Failure

NOWHERE = Path()


@dataclass(frozen=True)
class Forecast:
    """`jobs` counts, by stage, those that would run."""

    rows: list[dict[str, Any]]
    jobs: Counter[str]
    cached: int
    outlook: Outlook


class Rehearsal:
    """Answers from the cache. A job that is not there gets a stand-in, which has no facts and its key as its digest."""

    def __init__(self, store: Store, workers: int) -> None:
        self.store, self.outcomes, self.jobs = store, dict[str, Entry | Failure](), Counter[str]()
        self.outlook = Outlook(workers)
        self._families: dict[str, float] = {}

    def map(self, jobs: Iterable[Job]) -> dict[str, Entry | Failure]:
        for job in jobs:
            if job.key not in self.outcomes:
                self.outcomes[job.key] = (self.store.lists(job.key) and self.store.get(job.key)) or self._stand_in(job)
        return self.outcomes

    def _stand_in(self, job: Job) -> Entry:
        if (family := job.family) not in self._families:
            past = [entry.seconds for entry in self.store.family(family)]
            self._families[family] = fmean(past) if past else job.typical_seconds()
        self.jobs[job.stage] += 1
        self.outlook.expect(job, self._families[family])
        return Entry(NOWHERE, job.key, {}, self._families[family])


@without_collecting()
def forecast(plan: Plan, executor: Executor) -> Forecast:
    rehearsal, rows = Rehearsal(executor.store, executor.width), []
    for cell, measured in measure(plan, rehearsal, 1_000):
        declined, entries = measured[cell].declined, measured[cell].entries.values()
        missing = sum(entry.folder is NOWHERE for part in entries for entry in part)
        rows.append(
            cell.labels
            | cell.budget
            | {"profile": plan.profile.name, "seeds": len(plan.seeds), "first_seed": plan.seeds.start}
            | {"status": "skipped" if declined else "to run" if missing else "cached", "note": declined}
            | {"cached": None if declined else 1 - missing / sum(map(len, entries))}
        )
    return Forecast(rows, rehearsal.jobs, len(rehearsal.outcomes) - rehearsal.jobs.total(), rehearsal.outlook)
