"""Running a plan, and keeping its records and plots."""

import logging
from pathlib import Path

from benchmark.execute.executor import Executor
from benchmark.execute.job import Job
from benchmark.execute.progress import clock
from benchmark.execute.waves import Outcomes
from benchmark.plan.dry_run import Forecast
from benchmark.plan.plan import Plan
from benchmark.protocol.recording import make_record
from benchmark.report.admission import admissions
from benchmark.report.folders import RecordFolder
from benchmark.report.plots.charts import draw_charts
from benchmark.report.records import Record
from benchmark.report.results import Result, align, to_result

WORTH_SAYING = 60

log = logging.getLogger("benchmark")


def run_plan(plan: Plan, out: Path, executor: Executor) -> list[Result]:
    """Compute what is not cached. Each batch leaves its records in `out` as it ends, and is then forgotten."""
    folder = RecordFolder(out, executor.store.root / "records.lock")
    results, kept, said = list[Result](), dict[int, Record](), 0

    def look_ahead() -> None:
        executor.estimate = Forecast(plan, executor).estimate
        if not plan.gpu and (seconds := executor.estimate.seconds_left()) >= WORTH_SAYING:
            log.warning(
                "This will take about %s on %d CPU workers. The same command resumes.", clock(seconds), executor.width
            )

    def run_wave(jobs: list[Job]) -> Outcomes:
        nonlocal said
        if len(results) > said and jobs and executor.has_worked:
            log.warning("cells    %d of %d done", said := len(results), len(plan.cells))
        return executor.map(jobs)

    executor.before_work = look_ahead
    with executor:
        for measured, control in plan.measure(run_wave, executor.batch):
            record = make_record(measured, control)
            claimed = {f"claimed_{name}": value for name, value in measured.cell.claimed.items()}
            results.append(to_result(record) | {"record": str(folder.save(record))} | claimed)
            if plan.suite.plot or results[-1]["attacked"] is None:
                kept[len(results) - 1] = record
    places = {id(record): place for place, record in kept.items()}
    for test in admissions(kept.values()):
        results[places[id(test.learner)]] |= test.plain()
    for path in draw_charts(plan.suite.plot, list(kept.values()), out / "plots", plan.suite.name):
        log.warning("plot     %s", path)
    return align(results)
