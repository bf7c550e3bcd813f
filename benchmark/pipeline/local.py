"""Running jobs on this machine's cores."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from benchmark.pipeline import worker
from benchmark.pipeline.devices import Gpu, find_gpu
from benchmark.pipeline.executor import Executor, Finished
from benchmark.pipeline.stages.job import Job
from benchmark.pipeline.store import Entry
from benchmark.pipeline.worker import Failure

if TYPE_CHECKING:
    from pebble import ProcessPool

GRACE = 1.0  # seconds for a worker to leave by itself, before it is killed


class LocalExecutor(Executor):
    """Workers last until exit. A crash costs one job."""

    @cached_property
    def width(self) -> int:
        from loky import cpu_count

        return self.workers or int(cpu_count())

    @cached_property
    def _pool(self) -> ProcessPool:
        from loky.backend import get_context
        from pebble import ProcessPool

        # Unlike multiprocessing's spawn, loky's does not run the user's script again in each worker.
        pool = ProcessPool(self.width, initializer=worker.start, initargs=[os.getpid()], context=get_context("loky"))
        self.callback(pool.join)
        self.callback(pool.stop)
        return pool

    def find_gpu(self) -> Gpu | None:
        return find_gpu()

    def execute(self, jobs: list[Job]) -> Iterator[tuple[Finished, list[Job]]]:
        waiting, running = iter(jobs), dict["Future[Entry | Failure]", Job]()
        width = 1 if jobs[0].gpu else self.width  # one stack fills the GPU
        try:
            while True:
                for job in islice(waiting, width - len(running)):
                    order = self.order(job)
                    running[self._pool.schedule(worker.work, [order], timeout=self.timeout)] = job
                if not running:
                    return
                done = wait(running, timeout=worker.REPORT_EVERY, return_when=FIRST_COMPLETED).done
                finished = [(job, self._outcome(job, future)) for future in done if (job := running.pop(future))]
                yield finished, list(running.values())
        finally:
            for job in running.values():
                self._stop(job)

    def _outcome(self, job: Job, future: Future[Entry | Failure]) -> Entry | Failure:
        if (crash := future.exception()) is None:
            return future.result()
        self._stop(job)
        return self.timed_out() if isinstance(crash, TimeoutError) else Failure(f"its worker died ({crash})")

    def _stop(self, job: Job) -> None:
        """Stop whatever the job started. A worker that is dead, or stuck in compiled code, cannot do so itself."""
        with suppress(OSError, ValueError):
            group = int((self.scratch / job.key / "group").read_text())
            os.killpg(group, signal.SIGTERM)
            last_resort = threading.Timer(GRACE, _kill, [group])
            last_resort.daemon = True
            last_resort.start()


def _kill(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
