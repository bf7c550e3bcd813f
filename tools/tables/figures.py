"""The papers' figures for the replication report, drawn from the published records as their suites draw them."""

from pathlib import Path

from benchmark.plan.plan import make_plan
from benchmark.registry.names import Registry
from benchmark.report.plots.charts import draw_charts
from tables.stored import HALFCHEETAH, published, settings_of

SUITES: dict[str, dict[str, str]] = {
    **{f"csdpc-figure-{number}": {"task": HALFCHEETAH} for number in "2345"},
    **{f"backdoor-figure-{number}": {} for number in ("2", "3a", "3b", "4")},
}


def draw_figures(folder: Path) -> None:
    for suite, choices in SUITES.items():
        plan = make_plan(Registry(), suite, choices)
        records = [row["stored"] for cell in plan.cells for row in published(**settings_of(cell))]
        list(draw_charts(plan.suite.plot, records, folder, suite))  # it draws as it is read
