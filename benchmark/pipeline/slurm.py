"""Running each wave as a Slurm job array, through submitit. The cache must be on a disk that the nodes share."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Literal

from benchmark.components import Component
from benchmark.errors import InputError
from benchmark.pipeline import worker
from benchmark.pipeline.devices import CLUSTER_GPU, Gpu
from benchmark.pipeline.executor import Executor, Finished
from benchmark.pipeline.stages.job import Job
from benchmark.pipeline.store import Entry
from benchmark.pipeline.worker import Failure, Order

WIDTH = 64
MOST_IN_ARRAY = 1_000  # Slurm's default limit
QUEUE_EVERY, DISK_LAG = 10, 20


@dataclass(frozen=True)
class Slurm(Component):
    """`time` is in minutes and `memory` in GB, for each job. `cluster=local` runs submitit with no Slurm."""

    partition: str | None = None
    account: str | None = None
    time: int = 240
    gpus: int = 0
    memory: int | None = None
    cluster: Literal["slurm", "local"] = "slurm"

    def __post_init__(self) -> None:
        if self.time < 1 or self.gpus < 0 or (self.memory is not None and self.memory < 1):
            raise ValueError("time and memory must be at least 1, and gpus at least 0")


class SlurmExecutor(Executor):
    def __init__(self, options: Slurm, workers: int | None, timeout: float | None) -> None:
        super().__init__(workers, timeout)
        self.options = options
        if not find_spec("submitit"):
            raise InputError("--executor slurm needs submitit: in a clone, pip install '.[slurm]'")
        if options.cluster == "slurm" and not shutil.which("sbatch"):
            raise InputError("--executor slurm found no sbatch: run it on a cluster's login node")

    @property
    def width(self) -> int:
        return self.workers or (WIDTH if self.options.cluster == "slurm" else os.cpu_count() or 1)

    def find_gpu(self) -> Gpu | None:
        return CLUSTER_GPU if self.options.gpus else None

    @cached_property
    def _submitter(self) -> Any:
        import submitit

        options = self.options
        submitter = submitit.AutoExecutor(self.scratch / "submitit", options.cluster, slurm_max_num_timeout=0)
        chosen = {
            "slurm_partition": options.partition,
            "slurm_account": options.account,
            "mem_gb": options.memory,
            "gpus_per_node": options.gpus,
        }
        submitter.update_parameters(
            name="benchmark",
            timeout_min=options.time,
            cpus_per_task=1,
            slurm_array_parallelism=self.width,
            slurm_signal_delay_s=10,
            **{name: value for name, value in chosen.items() if value},
        )
        return submitter

    def execute(self, jobs: list[Job]) -> Iterator[tuple[Finished, list[Job]]]:
        size = MOST_IN_ARRAY if self.options.cluster == "slurm" else self.width  # the local back end has no queue
        for first in range(0, len(jobs), size):
            yield from self._array(jobs[first : first + size])

    def _array(self, jobs: list[Job]) -> Iterator[tuple[Finished, list[Job]]]:
        from submitit.core.utils import FailedJobError

        tasks = [(self.order(job), sys.path, self.timeout, self.timed_out() if self.timeout else None) for job in jobs]
        try:
            pending = dict(zip(self._submitter.map_array(run_task, *zip(*tasks, strict=True)), jobs, strict=True))
        except FailedJobError as error:
            raise InputError(f"Slurm refused the jobs ({str(error).strip()}): check the executor's options") from None
        seen, asked = dict.fromkeys(pending, time.monotonic()), 0.0
        try:
            while pending:
                time.sleep(worker.REPORT_EVERY)
                if (now := time.monotonic()) > asked + QUEUE_EVERY:
                    seen, asked = seen | dict.fromkeys(self._queued(list(pending)), now), now
                over = [task for task in pending if task.paths.result_pickle.exists() or asked > seen[task] + DISK_LAG]
                finished = [(pending.pop(task), self._outcome(task)) for task in over]
                yield finished, list(pending.values())
        finally:
            for task in pending:
                task.cancel(check=False)

    def _queued(self, tasks: list[Any]) -> list[Any]:
        """submitit asks Slurm's accounting, which a cluster may lack. The queue is always there."""
        if self.options.cluster != "slurm":
            return [task for task in tasks if not task.done()]
        queue = subprocess.run(
            ["squeue", "--me", "--noheader", "--array", "--format=%i"], capture_output=True, text=True
        )
        listed = set(queue.stdout.split())
        return [task for task in tasks if queue.returncode or task.job_id in listed]

    def _outcome(self, task: Any) -> Entry | Failure:
        from submitit.core.utils import FailedJobError, UncompletedJobError

        try:
            if task.paths.result_pickle.exists():
                return task.result()
        except FailedJobError, UncompletedJobError:
            pass
        said = (task.stderr() or "").strip().rpartition("\n")[2]
        return Failure(f"its Slurm job {task.job_id} ended with no result ({said or 'no message'})")


def run_task(order: Order, path: list[str], timeout: float | None, timed_out: Failure | None) -> Entry | Failure:
    """On a node. `path` lets it import the plugins that were given as files."""

    class TimedOut(BaseException):
        pass

    def expire(*_: object) -> None:
        raise TimedOut

    sys.path += [folder for folder in path if folder not in sys.path]
    worker.use_one_thread()
    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, timeout or 0)
    try:
        return worker.work(order)
    except TimedOut:
        assert timed_out
        return timed_out
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
