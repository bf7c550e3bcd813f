"""Running each wave as a Slurm job array, through submitit. The cache must be on a disk that the nodes share."""

import faulthandler
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import batched
from typing import Any, Literal

from benchmark.cache.store import Entry
from benchmark.contracts.component import Component
from benchmark.errors import InputError
from benchmark.execute import worker
from benchmark.execute.devices import CLUSTER_GPU, Gpu
from benchmark.execute.executor import Executor, Finished, Unit
from benchmark.execute.job import Failure
from benchmark.execute.worker import Order

WIDTH = 64
MOST_IN_ARRAY = 1_000  # Slurm's default limit
QUEUE_EVERY = 10
DISK_LAG = 150  # NFS may go on denying that a file exists for a minute, and a busy server adds to that
STUCK_AFTER = 30  # seconds past its timeout, when a job that has not heeded it is ended


@dataclass(frozen=True)
class Slurm(Component):
    """`time` is in minutes and `memory` in GB, for each job. `cluster=local` runs submitit with no Slurm."""

    partition: str | None = None
    account: str | None = None
    constraint: str | None = None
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

    def _submitter(self, gpu: bool) -> Any:
        import submitit

        options = self.options
        submitter = submitit.AutoExecutor(self.scratch / "submitit", options.cluster, slurm_max_num_timeout=0)
        chosen = {
            "slurm_partition": options.partition,
            "slurm_account": options.account,
            "slurm_constraint": options.constraint,
            "mem_gb": options.memory,
            "gpus_per_node": gpu and options.gpus,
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

    def execute(self, units: list[Unit]) -> Iterator[tuple[Finished, list[Unit]]]:
        size = MOST_IN_ARRAY if self.options.cluster == "slurm" else self.width  # the local back end has no queue
        for array in batched(units, size, strict=False):
            yield from self._array(list(array))

    def _array(self, units: list[Unit]) -> Iterator[tuple[Finished, list[Unit]]]:
        from submitit.core.utils import FailedJobError

        tasks = [
            (self.order(each), sys.path, self.timeout, self.timed_out() if self.timeout else None) for each in units
        ]
        submitter, lag = self._submitter(bool(units[0][0].gpu)), DISK_LAG if self.options.cluster == "slurm" else 0
        try:
            pending = dict(zip(submitter.map_array(run_task, *zip(*tasks, strict=True)), units, strict=True))
        except FailedJobError as error:
            raise InputError(f"Slurm refused the jobs ({str(error).strip()}): check the executor's options") from None
        seen, asked = dict.fromkeys(pending, time.monotonic()), 0.0
        try:
            while pending:
                time.sleep(worker.REPORT_EVERY)
                if (now := time.monotonic()) > asked + QUEUE_EVERY:
                    seen, asked = seen | dict.fromkeys(self._queued(list(pending)), now), now
                outcomes = {task: self._outcome(task, asked > seen[task] + lag) for task in pending}
                yield [(pending.pop(task), each) for task, each in outcomes.items() if each], list(pending.values())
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

    def _outcome(self, task: Any, overdue: bool) -> list[Entry | Failure] | None:
        """None until this node can see both the result and all that the job stored."""
        from submitit.core.utils import FailedJobError, UncompletedJobError

        try:
            outcome = task.result() if task.paths.result_pickle.exists() else None
        except FailedJobError, UncompletedJobError:
            outcome, overdue = None, True
        if not all(self.store.get(each.key) for each in outcome or () if isinstance(each, Entry)):
            return [Failure("its output cannot be seen: put BENCHMARK_HOME on a shared disk")] if overdue else None
        if outcome or not overdue:
            return outcome
        said = (task.stderr() or "").strip().rpartition("\n")[2]
        return [Failure(f"its Slurm job {task.job_id} ended with no result ({said or 'no message'})")]


def run_task(order: Order, path: list[str], timeout: float | None, timed_out: Failure | None) -> list[Entry | Failure]:
    """On a node. `path` lets it import the plugins that were given as files."""
    from submitit import JobEnvironment

    def preempted(*arguments: Any) -> None:
        """submitit requeues the job and exits. If the job caught that, its result would pass for the requeued one's."""
        try:
            requeue(*arguments)
        except SystemExit as leaving:
            os._exit(int(leaving.code or 0))

    sys.path += [folder for folder in path if folder not in sys.path]
    worker.use_one_thread()
    requeue: Any = signal.signal(JobEnvironment._usr_sig(), preempted)
    if not (timeout and timed_out):
        return worker.work(order)
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(timed_out.reason))
    signal.setitimer(signal.ITIMER_REAL, timeout)
    faulthandler.dump_traceback_later(timeout + STUCK_AFTER, exit=True)
    outcome = worker.work(order)
    time_left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    return outcome if time_left else [timed_out]
