"""Running a wave of jobs on local worker processes."""

import logging
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import cloudpickle

from benchmark.pipeline import worker
from benchmark.pipeline.plan import whole_number
from benchmark.pipeline.progress import progress_bar
from benchmark.pipeline.stages.job import Job
from benchmark.pipeline.store import Entry, Store
from benchmark.pipeline.worker import Failure

if TYPE_CHECKING:
    from pebble import ProcessPool

MOST_WORKERS = 1024

log = logging.getLogger("benchmark")


class Executor(ExitStack):
    """Workers start with the first job that is not cached, and last until exit. A crash costs one job."""

    def __init__(self, workers: int | None) -> None:
        super().__init__()
        self.store, self._failures = Store.default(), dict[str, Failure]()
        self._workers = None if workers is None else whole_number("workers", workers, 1, MOST_WORKERS)

    def map(self, jobs: Iterable[Job]) -> dict[str, Entry | Failure]:
        """Each job's outcome, by its key. Jobs with one key run once, even if they fail."""
        unique = {job.key: job for job in jobs}
        outcomes = {key: known for key in unique if (known := self._failures.get(key) or self.store.get(key))}
        if missing := [job for key, job in unique.items() if key not in outcomes]:
            outcomes.update(self._run(missing, cached=len(outcomes)))
        return outcomes

    @cached_property
    def width(self) -> int:
        from loky import cpu_count

        return self._workers or int(cpu_count())

    @property
    def batch(self) -> int:
        """How many seeds' work to take on at once: enough that workers seldom idle at the end of a wave."""
        return 30 * self.width

    @cached_property
    def _scratch(self) -> Path:
        return self.enter_context(self.store.scratch())

    @cached_property
    def _pool(self) -> "ProcessPool":
        from loky.backend import get_context
        from pebble import ProcessPool

        # Unlike multiprocessing's spawn, loky's does not run the user's script again in each worker.
        pool = ProcessPool(self.width, initializer=worker.start, initargs=[os.getpid()], context=get_context("loky"))
        self.callback(pool.join)
        self.callback(pool.stop)
        return pool

    def _run(self, jobs: list[Job], cached: int) -> Iterator[tuple[str, Entry | Failure]]:
        waiting, finished = iter(jobs), 0
        running: dict[Future[Entry | Failure], Job] = {}
        shares: dict[str, float] = {}
        with progress_bar(", ".join(dict.fromkeys(job.stage for job in jobs)), len(jobs), cached) as show:
            while finished < len(jobs):
                for job in islice(waiting, self.width - len(running)):
                    arguments = (
                        cloudpickle.dumps(job),
                        self.store,
                        self._scratch / job.key,
                        self.store.log_path(job.key),
                    )
                    running[self._pool.schedule(worker.work, arguments)] = job
                for future in wait(running, timeout=worker.REPORT_EVERY, return_when=FIRST_COMPLETED).done:
                    job, finished = running.pop(future), finished + 1
                    shares.pop(job.key, None)
                    yield job.key, self._outcome(job, future)
                for job in running.values():
                    with suppress(OSError, ValueError):  # not written yet, or being written
                        shares[job.key] = float((self._scratch / job.key / "progress").read_text())
                show(finished, sum(shares.values()))

    def _outcome(self, job: Job, future: "Future[Entry | Failure]") -> Entry | Failure:
        crash = future.exception()
        outcome = Failure(f"its worker died ({crash})") if crash else future.result()
        log_path = self.store.log_path(job.key)
        if isinstance(outcome, Entry):
            log_path.unlink(missing_ok=True)
            return outcome
        what = f"{job.stage} {job.origin.label}, seed {job.seed}"
        log.error("%s failed. Its log: %s", what, log_path)
        return self._failures.setdefault(job.key, Failure(f"{what}: {outcome.reason}"))
