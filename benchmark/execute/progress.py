"""Showing a wave's progress and the run's time remaining on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LINE_EVERY = 30


@contextmanager
def progress_bar(stage: str, jobs: int, cached: int) -> Iterator[Callable[[int, float, float], None]]:
    """Yields `show(finished jobs, summed shares of the running ones, seconds left in the whole run)`.

    A log file gets lines in place of a bar.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console, began = Console(stderr=True, highlight=False), time.monotonic()
    live, next_line = console.is_interactive or console.is_jupyter, began + LINE_EVERY
    bar = Progress(f"{stage:8}", BarColumn(), "{task.description}", console=console, transient=True, disable=not live)
    task = bar.add_task("starting", total=jobs)

    def show(finished: int, partial: float, left: float) -> None:
        nonlocal next_line
        done, now = finished + partial, time.monotonic()
        status = f"{finished}/{jobs} jobs, {done / jobs:.0%}; about {clock(left)} left in the run"
        bar.update(task, completed=done, description=status)
        if not live and now >= next_line:
            next_line = now + LINE_EVERY
            console.print(f"{stage:8} {status}")

    bar.start()
    try:
        yield show
    finally:
        if live:
            bar.stop()
    console.print(f"{stage:8} {jobs} run, {cached} cached, in {clock(time.monotonic() - began)}")


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
