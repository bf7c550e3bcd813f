"""Running jobs on this machine's cores."""

import os
import signal
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from multiprocessing.connection import Pipe, wait

from benchmark.cache.store import Entry
from benchmark.execute import worker
from benchmark.execute.devices import Gpu, find_gpu
from benchmark.execute.executor import Executor, Finished, Unit
from benchmark.execute.job import Failure
from benchmark.execute.worker import Order

GRACE = 1.0  # seconds for a worker to leave by itself, before it is killed


class Worker:
    """A process with a pipe of its own, so that its death, however it comes, is seen and harms no other."""

    def __init__(self, gpu: bool) -> None:
        from loky.backend import get_context

        self.pipe, theirs = Pipe()
        # Unlike multiprocessing's spawn, loky's does not run the user's script again in each worker.
        self.process = get_context("loky").Process(target=worker.serve, args=[theirs, os.getpid(), gpu])
        with theirs:
            self.process.start()

    def give(self, order: Order) -> None:
        self.scratch, self.began = order.scratch, time.monotonic()
        with suppress(OSError):  # `outcome` reports its death
            self.pipe.send(order)

    def outcome(self) -> list[Entry | Failure] | None:
        """None while it is at work."""
        if not self.scratch.exists():  # starting the process is no part of the job's time
            self.began = time.monotonic()
        if self.process.is_alive() and not self.pipe.poll():
            return None
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        self.stop()
        code = self.process.exitcode
        return [Failure(f"its worker died ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})")]

    def stop(self) -> None:
        """With whatever its jobs started. One that is stuck in compiled code has to be killed."""
        for number in () if self.pipe.closed else (signal.SIGTERM, signal.SIGKILL):
            with suppress(OSError):
                os.killpg(self.process.pid, number)
            if self.process.is_alive():  # it may not have its group yet
                os.kill(self.process.pid, number)
            self.process.join(GRACE)
        self.pipe.close()


class LocalExecutor(Executor):
    """Workers last until exit. A crash costs one job. One worker has the GPU, and the others cannot see it."""

    @cached_property
    def width(self) -> int:
        from loky import cpu_count

        return self.workers or int(cpu_count())

    @cached_property
    def _idle(self) -> dict[bool, list[Worker]]:
        return {False: [], True: []}

    def find_gpu(self) -> Gpu | None:
        return find_gpu()

    def execute(self, units: list[Unit]) -> Iterator[tuple[Finished, list[Unit]]]:
        waiting, running, gpu = deque(units), dict[Worker, Unit](), bool(units[0][0].gpu)
        while waiting or running:
            while waiting and len(running) < (1 if gpu else self.width):  # one stack fills the GPU
                running[hired := self._hire(gpu)] = waiting.popleft()
                hired.give(self.order(running[hired]))
            wait([each.pipe for each in running], worker.REPORT_EVERY)
            outcomes = {each: outcome for each in running if (outcome := self._outcome(each, gpu))}
            yield [(running.pop(each), outcome) for each, outcome in outcomes.items()], list(running.values())

    def _hire(self, gpu: bool) -> Worker:
        while self._idle[gpu]:
            if (idle := self._idle[gpu].pop()).process.is_alive():
                return idle
            idle.stop()
        self.callback((new := Worker(gpu)).stop)
        return new

    def _outcome(self, busy: Worker, gpu: bool) -> list[Entry | Failure] | None:
        outcome = busy.outcome()
        if not outcome and self.timeout and time.monotonic() > busy.began + self.timeout:
            busy.stop()
            return [self.timed_out()]
        if gpu and outcome and isinstance(outcome[0], Failure):  # after an error, CUDA may refuse all else there
            busy.stop()
        elif outcome:
            self._idle[gpu].append(busy)
        return outcome
