"""Taking a plan's cells through the stages, a batch at a time."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from benchmark.pipeline.cells import Cell
from benchmark.pipeline.executor import Executor
from benchmark.pipeline.flows import Mapper, drive
from benchmark.pipeline.measuring import Measurement
from benchmark.pipeline.plan import Plan
from benchmark.pipeline.store import Entry

log = logging.getLogger("benchmark")


def measure(plan: Plan, executor: Mapper, trials: int) -> Iterator[tuple[Cell, dict[Cell, Measurement]]]:
    """Each cell, with the measurements of its batch of about `trials` seeds, which include its control's."""
    size = max(trials // len(plan.seeds), 2)
    baselines: dict[object, dict[str, list[Entry]]] = defaultdict(dict)
    for first in range(0, len(plan.cells), size):
        if first and isinstance(executor, Executor) and executor.has_worked:
            log.warning("cells    %d of %d done", first, len(plan.cells))
        batch = plan.cells[first : first + size]
        needed = dict.fromkeys([*batch, *(cell.control for cell in batch if cell.control)])
        flows = [
            Measurement(
                cell.task,
                replace(plan.profile, family=cell.task.component.family),
                plan.fingerprints,
                plan.gpu,
                cell=cell,
                seeds=plan.seeds,
                baseline=baselines[cell.task, cell.learner],
            ).run()
            for cell in needed
        ]
        measured = dict(zip(needed, drive(flows, executor), strict=True))
        yield from ((cell, measured) for cell in batch)
