"""Running a plan, and keeping its records and plots."""

import logging
from pathlib import Path

from benchmark.pipeline.batches import measure
from benchmark.pipeline.dry_run import forecast
from benchmark.pipeline.executor import Executor
from benchmark.pipeline.plan import Plan
from benchmark.pipeline.progress import clock
from benchmark.pipeline.recording import make_record
from benchmark.report.charts import draw_charts
from benchmark.report.folders import RecordFolder
from benchmark.report.rows import Row, align, to_row

WORTH_SAYING = 60

log = logging.getLogger("benchmark")


def run_plan(plan: Plan, out: Path, executor: Executor) -> list[Row]:
    """Compute what is not cached. Each batch leaves its records in `out` as it ends, and is then forgotten."""
    folder = RecordFolder(out, executor.store.root / "records.lock")
    rows, plotted = [], []

    def look_ahead() -> None:
        executor.outlook = forecast(plan, executor).outlook
        if not plan.gpu and (seconds := executor.outlook.seconds_left()) >= WORTH_SAYING:
            log.warning(
                "This will take about %s on %d CPU workers. The same command resumes.", clock(seconds), executor.width
            )

    executor.before_work = look_ahead
    with executor:
        for cell, measured in measure(plan, executor, executor.batch):
            record = make_record(measured[cell], measured[cell.control] if cell.control else None)
            claimed = {f"claimed_{name}": value for name, value in cell.claimed.items()}
            rows.append(to_row(record) | {"record": str(folder.save(record))} | claimed)
            if plan.suite.plot:
                plotted.append(record)
    for path in draw_charts(plan.suite.plot, plotted, out / "plots", plan.suite.name):
        log.warning("plot     %s", path)
    return align(rows)
