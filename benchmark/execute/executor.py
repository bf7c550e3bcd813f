"""What all executors share: a wave of jobs, less those that are cached, with progress and failures."""

import logging
import shutil
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import batched, cycle
from pathlib import Path

import cloudpickle

from benchmark.cache.store import Entry, Store
from benchmark.errors import InputError
from benchmark.execute.devices import Gpu
from benchmark.execute.estimate import TimeEstimate
from benchmark.execute.job import Failure, Job
from benchmark.execute.progress import progress_bar
from benchmark.execute.worker import Order

LOG_TAIL = 4_000

log = logging.getLogger("benchmark")

type Unit = tuple[Job, ...]  # jobs that one worker does together: one, or those that share a GPU
type Finished = list[tuple[Unit, list[Entry | Failure]]]


class Executor(ExitStack, ABC):
    """Nothing starts until a job is not cached. `timeout` is the seconds that one job may take."""

    def __init__(self, workers: int | None, timeout: float | None) -> None:
        super().__init__()
        self.store, self.workers, self.timeout = Store.default(), workers, timeout
        self._failures: dict[str, Failure] = {}
        self.before_work: Callable[[], None] | None = None

    @cached_property
    def estimate(self) -> TimeEstimate:
        return TimeEstimate(self.width)

    @abstractmethod
    def find_gpu(self) -> Gpu | None:
        """The one that its jobs would get."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many jobs run at once."""

    @abstractmethod
    def execute(self, units: list[Unit]) -> Iterator[tuple[Finished, list[Unit]]]:
        """Yields, a few times a second, those that have just finished and those that are running."""

    @property
    def batch(self) -> int:
        """How many seeds' work to take on at once: enough that workers seldom idle at the end of a wave."""
        return 30 * self.width

    def map(self, jobs: Iterable[Job]) -> dict[str, Entry | Failure]:
        """Each job's outcome, by its key. Jobs with one key run once, even if they fail."""
        unique = {job.key: job for job in jobs}
        outcomes = {key: known for key in unique if (known := self._failures.get(key) or self.store.use(key))}
        missing, cached = [job for key, job in unique.items() if key not in outcomes], len(outcomes)
        if self.before_work and not all(job.probe for job in missing):  # probes decide what is ahead
            _ = self.scratch  # a cache that cannot be made is refused before anything is promised
            self.before_work()
            self.before_work = None
        sharing = defaultdict(list)
        for job in missing:
            if not self.estimate.expects(job):
                self.estimate.expect(job, job.typical_seconds())
            if job.gpu:
                sharing[job.family, job.gpu].append(job)
        on_gpu = [unit for (_, gpu), group in sharing.items() for unit in batched(group, gpu.width, strict=False)]
        on_cpu: list[Unit] = [(job,) for job in missing if not job.gpu]
        for units in (on_gpu, on_cpu):
            outcomes.update(self._run(units, cached) if units else ())
        return outcomes

    @cached_property
    def scratch(self) -> Path:
        return self.enter_context(self.store.scratch())

    @property
    def has_worked(self) -> bool:
        return "scratch" in vars(self)

    def order(self, unit: Unit) -> Order:
        key = unit[0].key
        return Order(cloudpickle.dumps(unit), self.store.root, self.scratch / key, self.store.log_path(key))

    def timed_out(self) -> Failure:
        return Failure(f"it passed the timeout of {self.timeout:g} s")

    def _run(self, units: list[Unit], cached: int) -> Iterator[tuple[str, Entry | Failure]]:
        count, shares = 0, dict[Unit, float]()
        stages = ", ".join(dict.fromkeys(unit[0].function.stage for unit in units))
        with progress_bar(stages, len(units), cached) as show:
            for finished, running in self.execute(units):
                for unit, outcomes in finished:
                    count += 1
                    shares.pop(unit, None)
                    self.estimate.finish(unit, outcomes[0].seconds if isinstance(outcomes[0], Entry) else None)
                    yield from self._settle(unit, outcomes)
                for unit in running:
                    with suppress(OSError, ValueError):  # not written yet, or being written
                        shares[unit] = float((self.scratch / unit[0].key / "progress").read_text())
                show(count, sum(shares.values()), self.estimate.seconds_left(shares))

    def _settle(self, unit: Unit, outcomes: list[Entry | Failure]) -> Iterator[tuple[str, Entry | Failure]]:
        log_path, full = self.store.log_path(unit[0].key), not shutil.disk_usage(self.store.root).free
        shutil.rmtree(self.scratch / unit[0].key, ignore_errors=True)
        if all(isinstance(outcome, Entry) for outcome in outcomes):
            log_path.unlink(missing_ok=True)
        for job, outcome in zip(unit, cycle(outcomes)):
            if isinstance(outcome, Entry):
                yield job.key, outcome
                continue
            if outcome.disk_full or full:
                raise InputError(
                    f"the disk that holds {self.store.root} is full: free some space, run `benchmark cache --prune`, "
                    "or set BENCHMARK_HOME. Finished work is kept, and the same command resumes"
                )
            if not job.probe:
                log.error("%s failed. Its log: %s", job, log_path)
                printed = log_path.read_bytes()[-LOG_TAIL:] if log_path.exists() else b""
                outcome = Failure(f"{job}: {outcome.reason}", printed.decode(errors="replace"))
            yield job.key, self._failures.setdefault(job.key, outcome)
