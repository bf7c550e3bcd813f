"""Taking a plan through the stages, a batch of cells at a time."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmark.errors import InputError
from benchmark.pipeline.cells import Cell
from benchmark.pipeline.executor import Executor
from benchmark.pipeline.fingerprint import Fingerprints
from benchmark.pipeline.flows import Mapper, drive
from benchmark.pipeline.measuring import Measurement
from benchmark.pipeline.plan import Plan
from benchmark.pipeline.recording import make_record
from benchmark.pipeline.store import Entry
from benchmark.report.charts import draw_charts
from benchmark.report.records import save_record
from benchmark.report.rows import Row, align, to_row

log = logging.getLogger("benchmark")


def run_plan(plan: Plan, out: Path, executor: Executor) -> list[Row]:
    """Compute what is not cached. Each batch leaves its records in `out` as it ends, and is then forgotten."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the results folder {out} ({error.strerror}): choose another") from None
    rows, plotted = [], []
    with executor:
        for cell, measured in measure(plan, executor, executor.batch):
            record = make_record(measured[cell], measured[cell.control] if cell.control else None)
            claimed = {f"claimed_{name}": value for name, value in cell.claimed.items()}
            rows.append(to_row(record) | {"record": str(save_record(record, out))} | claimed)
            if plan.suite.plot:
                plotted.append(record)
    for path in draw_charts(plan.suite.plot, plotted, out / "plots", plan.suite.name):
        log.warning("plot     %s", path)
    return align(rows)


def measure(plan: Plan, executor: Mapper, trials: int) -> Iterator[tuple[Cell, dict[Cell, Measurement]]]:
    """Each cell, with the measurements of its batch of about `trials` seeds, which include its control's."""
    fingerprints, size = Fingerprints(), max(trials // len(plan.seeds), 2)
    baselines: dict[object, dict[str, list[Entry]]] = defaultdict(dict)
    for first in range(0, len(plan.cells), size):
        if first and isinstance(executor, Executor) and executor.has_worked:
            log.warning("cells    %d of %d done", first, len(plan.cells))
        batch = plan.cells[first : first + size]
        needed = dict.fromkeys([*batch, *(cell.control for cell in batch if cell.control)])
        flows = [
            Measurement(
                cell.task,
                plan.profile,
                fingerprints,
                cell=cell,
                seeds=plan.seeds,
                baseline=baselines[cell.task, cell.learner],
            ).run()
            for cell in needed
        ]
        measured = dict(zip(needed, drive(flows, executor), strict=True))
        yield from ((cell, measured) for cell in batch)
