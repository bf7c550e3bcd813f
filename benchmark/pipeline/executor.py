"""What all executors share: a wave of jobs, less those that are cached, with progress and failures."""

import logging
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

import cloudpickle

from benchmark.errors import InputError
from benchmark.pipeline.devices import Gpu
from benchmark.pipeline.outlook import Outlook
from benchmark.pipeline.progress import progress_bar
from benchmark.pipeline.stages.job import Job
from benchmark.pipeline.stages.train import CheckGpu, TrainStack, stacks
from benchmark.pipeline.store import Entry, Store
from benchmark.pipeline.worker import Failure, Order

LOG_TAIL = 4_000

log = logging.getLogger("benchmark")

Finished = list[tuple[Job, Entry | Failure]]


class Executor(ExitStack, ABC):
    """Nothing starts until a job is not cached. `timeout` is the seconds that one job may take."""

    def __init__(self, workers: int | None, timeout: float | None) -> None:
        super().__init__()
        self.store, self.workers, self.timeout = Store.default(), workers, timeout
        self._failures: dict[str, Failure] = {}
        self.before_work: Callable[[], None] | None = None

    @cached_property
    def outlook(self) -> Outlook:
        return Outlook(self.width)

    @abstractmethod
    def find_gpu(self) -> Gpu | None:
        """The one that its jobs would get."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many jobs run at once."""

    @abstractmethod
    def execute(self, jobs: list[Job]) -> Iterator[tuple[Finished, list[Job]]]:
        """Yields, a few times a second, the jobs that have just finished and those that are running."""

    @property
    def batch(self) -> int:
        """How many seeds' work to take on at once: enough that workers seldom idle at the end of a wave."""
        return 30 * self.width

    def map(self, jobs: Iterable[Job]) -> dict[str, Entry | Failure]:
        """Each job's outcome, by its key. Jobs with one key run once, even if they fail."""
        unique = {job.key: job for job in jobs}
        outcomes = {key: known for key in unique if (known := self._failures.get(key) or self.store.use(key))}
        missing, cached = [job for key, job in unique.items() if key not in outcomes], len(outcomes)
        if self.before_work and not all(isinstance(job, CheckGpu) for job in missing):  # checks decide what is ahead
            _ = self.scratch  # a cache that cannot be made is refused before anything is promised
            self.before_work()
            self.before_work = None
        for job in missing:
            if not self.outlook.expects(job):
                self.outlook.expect(job, job.typical_seconds())
        waves: list[Sequence[Job]] = [[*stacks(missing)], [job for job in missing if not job.gpu]]
        for wave in filter(None, waves):
            outcomes.update(self._run(wave, cached))
        return outcomes

    @cached_property
    def scratch(self) -> Path:
        return self.enter_context(self.store.scratch())

    @property
    def has_worked(self) -> bool:
        return "scratch" in vars(self)

    def order(self, job: Job) -> Order:
        return Order(cloudpickle.dumps(job), self.store.root, self.scratch / job.key, self.store.log_path(job.key))

    def timed_out(self) -> Failure:
        return Failure(f"it passed the timeout of {self.timeout:g} s")

    def _run(self, jobs: Sequence[Job], cached: int) -> Iterator[tuple[str, Entry | Failure]]:
        count, shares = 0, dict[str, tuple[Job, float]]()
        with progress_bar(", ".join(dict.fromkeys(job.members[0].stage for job in jobs)), len(jobs), cached) as show:
            for finished, running in self.execute(list(jobs)):
                for job, outcome in finished:
                    count += 1
                    shares.pop(job.key, None)
                    self.outlook.finish(job, outcome.seconds if isinstance(outcome, Entry) else None)
                    yield from self._of_members(job, self._settle(job, outcome))
                for job in running:
                    with suppress(OSError, ValueError):  # not written yet, or being written
                        shares[job.key] = job, float((self.scratch / job.key / "progress").read_text())
                show(count, sum(share for _, share in shares.values()), self.outlook.seconds_left(shares))

    def _of_members(self, job: Job, outcome: Entry | Failure) -> Iterator[tuple[str, Entry | Failure]]:
        if not isinstance(job, TrainStack):
            yield job.key, outcome
            return
        if isinstance(outcome, Entry):
            shutil.rmtree(outcome.folder)
        for member in job.members:
            what = f"{member.stage} {member.origin.label}, seed {member.seed}"
            failure = outcome if isinstance(outcome, Failure) else Failure(f"{what}: {outcome.facts.get(member.key)}")
            yield member.key, self.store.get(member.key) or self._failures.setdefault(member.key, failure)

    def _settle(self, job: Job, outcome: Entry | Failure) -> Entry | Failure:
        log_path, full = self.store.log_path(job.key), not shutil.disk_usage(self.store.root).free
        shutil.rmtree(self.scratch / job.key, ignore_errors=True)
        if isinstance(outcome, Entry):
            log_path.unlink(missing_ok=True)
            return outcome
        if outcome.disk_full or full:
            raise InputError(
                f"the disk that holds {self.store.root} is full: free some space, run `benchmark cache --prune`, or "
                "set BENCHMARK_HOME. Finished work is kept, and the same command resumes"
            )
        if isinstance(job, CheckGpu):  # no cell fails, and the run says why it leaves the GPU
            return self._failures.setdefault(job.key, outcome)
        what, printed = f"{job.stage} {job.origin.label}, seed {job.seed}", b""
        log.error("%s failed. Its log: %s", what, log_path)
        with suppress(OSError):
            printed = log_path.read_bytes()[-LOG_TAIL:]
        failure = Failure(f"{what}: {outcome.reason}", printed.decode(errors="replace"))
        return self._failures.setdefault(job.key, failure)
