"""What happens inside a worker process."""

import os
import signal
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
from threadpoolctl import threadpool_limits

from benchmark.errors import InputError
from benchmark.pipeline.stages.job import Job, Progress
from benchmark.pipeline.store import Entry, Store

REPORT_EVERY = 0.25
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}


@dataclass(frozen=True)
class Failure:
    """Why a job gave no entry. Failures are never cached."""

    reason: str


def start(parent: int) -> None:
    """Keep to one thread, which also makes results independent of the core count, and die with the parent."""
    from pebble.common.process import process_exit

    os.environ.update(ONE_THREAD)
    threadpool_limits(1)

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
        process_exit(0)  # releases the libraries' semaphores, which Python would otherwise report as leaked

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.killpg(0, signal.SIGKILL)

    os.setpgrp()  # so that what a job started, such as a compiler, stops too
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()


def work(pickled_job: bytes, store: Store, desk: Path, log: Path) -> Entry | Failure:
    """Run a job in the folder `desk`. All that it prints, from Python or from C, goes to `log`."""
    with log.open("w") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    try:
        job: Job = cloudpickle.loads(pickled_job)
        (desk / "entry").mkdir(parents=True)
        began = time.perf_counter()
        facts = job.compute(desk / "entry", _reporter(desk / "progress"))
        return store.put(job.key, desk / "entry", facts, time.perf_counter() - began)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failure(cause.partition("\n")[0])
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _reporter(path: Path) -> Progress:
    """Progress travels by file: unlike a queue, that holds no lock when its writer is killed."""
    due = 0.0

    def report(done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + REPORT_EVERY
            path.write_text(f"{done:.4f}")

    return report
