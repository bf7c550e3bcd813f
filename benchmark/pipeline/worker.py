"""What happens inside a worker process."""

import errno
import os
import re
import shutil
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import util
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from benchmark.errors import InputError
from benchmark.pipeline.stages.job import Job, Progress
from benchmark.pipeline.store import Entry, Store

REPORT_EVERY = 0.25
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}


@dataclass(frozen=True)
class Failure:
    """Why a job gave no entry, and the end of what it printed. Failures are never cached."""

    reason: str
    log: str = ""
    disk_full: bool = False


class Order(NamedTuple):
    """A pickled job, the cache's folder, a folder to work in, and the file for all that the job prints."""

    job: bytes
    cache: Path
    desk: Path
    log: Path


def use_one_thread() -> None:
    """That also makes results independent of the core count."""
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)


def serve(pipe: Connection[Entry | Failure, Order], parent: int, gpu: bool) -> None:
    """The life of a local worker, which dies with its parent."""

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        util._exit_function()  # type: ignore[attr-defined]  # or Python reports the libraries' semaphores as leaked
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.killpg(0, signal.SIGKILL)

    os.setpgrp()  # so that what a job started, such as a compiler, stops too
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()
    use_one_thread()
    if not gpu:  # each process that touches CUDA takes some of the card's memory
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with suppress(EOFError, OSError):
        while True:
            pipe.send(work(pipe.recv()))


def work(order: Order) -> Entry | Failure:
    try:
        with order.log.open("w") as file:
            for descriptor in (1, 2):  # so that what C code prints goes there too
                os.dup2(file.fileno(), descriptor)
        shutil.rmtree(order.desk, ignore_errors=True)  # a requeued job has been here before
        (order.desk / "entry").mkdir(parents=True)
        job: Job = cloudpickle.loads(order.job)
        began = time.perf_counter()
        facts = job.compute(order.desk / "entry", _reporter(order.desk / "progress"))
        job.origin.check_unchanged()
        return Store(order.cache).put(job.key, order.desk / "entry", facts, time.perf_counter() - began)
    except BaseException as error:
        with suppress(OSError):
            traceback.print_exc()
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failure(cause.partition("\n")[0], disk_full=_is_disk_full(error))
    finally:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()


def _is_disk_full(error: BaseException | None) -> bool:
    """NumPy and HDF5 give no error number, and a library that fails again on closing hides the first error."""
    if error is None:
        return False
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return (
        full
        or bool(re.search(r"requested and \d+ written|No space left", str(error)))
        or _is_disk_full(error.__context__)
    )


def _reporter(path: Path) -> Progress:
    """Progress travels by file: unlike a queue, that holds no lock when its writer is killed."""
    due = 0.0

    def report(done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + REPORT_EVERY
            path.write_text(f"{done:.4f}")

    return report
