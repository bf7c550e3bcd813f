"""Coroutines that await jobs. Many advance in step, so each wave is one `map`, and jobs with one key run once."""

from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from types import coroutine
from typing import Any

from benchmark.cache.store import Entry
from benchmark.execute.job import Failure, Job

type Outcomes = Mapping[str, Entry | Failure]


class JobFailed(Exception):
    """A job that a coroutine cannot do without gave no entry."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.reason)
        self.failure = failure


@coroutine
def attempt[K](jobs: Mapping[K, Job]) -> Generator[Iterable[Job], Outcomes, dict[K, Entry | Failure]]:
    """Await it even with no jobs: that keeps a coroutine in step with the others."""
    outcomes = yield jobs.values()
    return {name: outcomes[job.key] for name, job in jobs.items()}


async def results[K](jobs: Mapping[K, Job]) -> dict[K, Entry]:
    return {name: entry_of(outcome) for name, outcome in (await attempt(jobs)).items()}


def entry_of(outcome: Entry | Failure) -> Entry:
    if isinstance(outcome, Failure):
        raise JobFailed(outcome)
    return outcome


def in_waves[T](coroutines: Sequence[Coroutine[Any, Any, T]], run: Callable[[list[Job]], Outcomes]) -> list[T]:
    """What each returns. `run` gives the outcome of each job of a wave, by its key."""
    returned: dict[int, T] = {}
    outcomes: Outcomes | None = None
    with ExitStack() as unfinished:
        for each in coroutines:
            unfinished.callback(each.close)
        while len(returned) < len(coroutines):
            wave: list[Job] = []
            for place, each in enumerate(coroutines):
                try:
                    wave += () if place in returned else each.send(outcomes)
                except StopIteration as finished:
                    returned[place] = finished.value
            outcomes = run(wave)
    return [returned[place] for place in range(len(coroutines))]
