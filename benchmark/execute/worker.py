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
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from multiprocessing import util
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from benchmark.cache.checkpoint import StoredCheckpoint
from benchmark.cache.store import Entry, Store
from benchmark.contracts.context import Context
from benchmark.errors import InputError
from benchmark.execute.job import Facts, Failure, Job, Workspace, stream
from benchmark.model.evaluator import Progress

REPORT_EVERY = 0.25
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}


class Order(NamedTuple):
    """Pickled jobs to do together, the cache's folder, a folder to work in, and the file for all that they print."""

    jobs: bytes
    cache: Path
    scratch: Path
    log: Path


def use_one_thread() -> None:
    """That also makes results independent of the core count."""
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)


def serve(pipe: Connection[list[Entry | Failure], Order], parent: int, gpu: bool) -> None:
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


def work(order: Order) -> list[Entry | Failure]:
    """The outcome of each of its jobs, or one failure for all."""
    try:
        with order.log.open("w") as file:
            for descriptor in (1, 2):  # so that what C code prints goes there too
                os.dup2(file.fileno(), descriptor)
        shutil.rmtree(order.scratch, ignore_errors=True)  # a requeued job has been here before
        order.scratch.mkdir(parents=True)
        jobs: list[Job] = cloudpickle.loads(order.jobs)
        store, began, gpu = Store(order.cache), time.perf_counter(), jobs[0].gpu
        calls = [(_workspace(job, order, place), *job.arguments) for place, job in enumerate(jobs)]
        alone: Iterable[Callable[[], Facts]] = [partial(jobs[0].function, *calls[0])]
        finishes = gpu.start(calls) if gpu and gpu.start else alone
        shared = (time.perf_counter() - began) / len(jobs)
        return [
            _keep(store, job, call[0], finish, shared) for job, call, finish in zip(jobs, calls, finishes, strict=True)
        ]
    except BaseException as error:
        return [_failure(error)]
    finally:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()


def _workspace(job: Job, order: Order, place: int) -> Workspace:
    job.check_unchanged()
    (folder := order.scratch / str(place)).mkdir()
    rng, progress = stream(job.seed, job.function.stage), _reporter(order.scratch / "progress")
    checkpoint = StoredCheckpoint(Store(order.cache).checkpoint_path(job.key), vet=job.check_unchanged)
    return Workspace(folder, Context(rng=rng, profile=job.profile, progress=progress), checkpoint)


def _keep(store: Store, job: Job, workspace: Workspace, finish: Callable[[], Facts], seconds: float) -> Entry | Failure:
    try:
        began, facts = time.perf_counter(), finish()
        job.check_unchanged()
        entry = store.put(job.key, workspace.folder, facts, seconds + time.perf_counter() - began)
    except Exception as error:
        return _failure(error)
    store.checkpoint_path(job.key).unlink(missing_ok=True)
    return entry


def _failure(error: BaseException) -> Failure:
    with suppress(OSError):
        traceback.print_exc()
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return Failure(cause.partition("\n")[0], disk_full=_is_disk_full(error))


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
