"""A flow is a generator that yields the jobs that it needs next, and is sent their outcomes.

Many flows advance together, so that each wave is one `map` and jobs with one key run once.
"""

from collections.abc import Generator, Iterable, Sequence
from typing import Protocol

from benchmark.pipeline.stages.job import WAVES, Job
from benchmark.pipeline.store import Entry
from benchmark.pipeline.worker import Failure

type Flow[T] = Generator[Sequence[Job], list[Entry | Failure], T]


class Mapper(Protocol):
    def map(self, jobs: Iterable[Job]) -> dict[str, Entry | Failure]:
        """Each job's outcome, by its key."""


class JobFailed(Exception):
    """A job that a flow cannot do without gave no entry."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.reason)
        self.failure = failure


def need(jobs: Sequence[Job]) -> Flow[list[Entry]]:
    outcomes = (yield jobs) if jobs else []
    return [entry_of(outcome) for outcome in outcomes]


def entry_of(outcome: Entry | Failure) -> Entry:
    if isinstance(outcome, Failure):
        raise JobFailed(outcome)
    return outcome


def drive[T](flows: Sequence[Flow[T]], executor: Mapper) -> list[T]:
    """Each flow's result. Flows that are ahead wait for the others, to keep the waves wide."""
    results: dict[int, T] = {}
    waiting: dict[int, Sequence[Job]] = {}

    def advance(place: int, outcomes: list[Entry | Failure] | None) -> None:
        try:
            waiting[place] = next(flows[place]) if outcomes is None else flows[place].send(outcomes)
        except StopIteration as finished:
            results[place] = finished.value

    for place in range(len(flows)):
        advance(place, None)
    while waiting:
        earliest = min((jobs[0].stage for jobs in waiting.values()), key=WAVES.index)
        wave = {place: waiting.pop(place) for place in list(waiting) if waiting[place][0].stage == earliest}
        outcomes = executor.map(job for jobs in wave.values() for job in jobs)
        for place, jobs in wave.items():
            advance(place, [outcomes[job.key] for job in jobs])
    return [results[place] for place in range(len(flows))]
