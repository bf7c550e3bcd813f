"""The plots that a suite asks for. Each is a pure function of records."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from benchmark.errors import unknown
from benchmark.files.drafts import drafting
from benchmark.report.plots.figures import new_figure, plain
from benchmark.report.records import Record
from benchmark.report.results import to_result
from benchmark.report.statistics import half_width
from benchmark.tabular.values import least_stealthy_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DESCRIBING = ("task", "attack", "defense", "learner", "rate", "magnitude", "access")
SCORES = {"clean": "clean", "dormant": "untriggered", "attacked": "attacked", "attacker": "attacker's value"}
MOST_PANELS = 6
MOST_TICKS = 8

log = logging.getLogger("benchmark")


class Chart(BaseModel):
    """A `sweep` shows scores over `x`, a setting or a parameter. `curves` show them over a solver's iterations."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal["sweep", "curves", "grid"] = "sweep"
    title: str = ""
    x: str = "attack"
    y: list[str] = ["attacked"]


def draw_charts(charts: Sequence[Chart], records: Sequence[Record], folder: Path, name: str) -> Iterator[Path]:
    """A chart that has no finished cell to show is left out."""
    finished = [record for record in records if record.status == "ok"]
    for number, chart in enumerate(charts, start=1):
        figure = new_figure()
        _warn_of_unknown(chart, finished)
        if {"sweep": _sweep, "curves": _curves, "grid": _grids}[chart.kind](figure, chart, finished):
            figure.suptitle(plain(chart.title))
            path = folder / "{}-{}-{}.png".format(re.sub(r"[^\w.+-]", "-", name), number, chart.kind)
            with drafting(path) as draft:
                figure.savefig(draft)
            yield path


def _warn_of_unknown(chart: Chart, records: list[Record]) -> None:
    """Components name their own measures, so only the records can say which there are."""
    seeds = [record.scores[0] for record in records]
    scores = {"clean", "attacked", *(name for seed in seeds for name in seed.measures)}
    known = scores if chart.kind == "sweep" else {name for seed in seeds for name in seed.curves}
    for y in chart.y if records and known and chart.kind != "grid" else ():
        if y not in known:
            log.warning("a plot leaves out its %s", unknown("y", y, known))
    if records and chart.kind == "sweep" and all(_setting(record, chart.x) is None for record in records):
        log.warning("a plot is left out, since no cell has its x, %r: name a setting or a parameter", chart.x)


def _sweep(figure: Figure, chart: Chart, records: list[Record]) -> bool:
    placed = [(x, record) for record in records if (x := _setting(record, chart.x)) is not None]
    names = _distinguish([record for _, record in placed], chart.x)
    lines: dict[str, dict[Any, list[float]]] = defaultdict(dict)
    for (x, record), name in zip(placed, names, strict=True):
        for y in chart.y:
            scores = [vars(seed).get(y, seed.measures.get(y)) for seed in record.scores]
            if all(isinstance(score, float) for score in scores):
                # Clean agents are shared between attacks, so one line serves them all.
                label = SCORES[y] if y == "clean" and _one_clean(records) else f"{SCORES.get(y, y)} {name}"
                lines[label.strip()][x] = scores  # type: ignore[assignment]
    axes = figure.subplots()
    numeric = all(isinstance(x, int | float) for x, _ in placed)
    order = list(dict.fromkeys(x for x, _ in placed))
    place = {x: x if numeric else number for number, x in enumerate(order)}
    # Lines stand a little apart, so that no interval hides another.
    apart = 0.008 * (max(order) - min(order)) if numeric and order else 0.08
    for number, (label, points) in enumerate(lines.items()):
        xs = sorted(points, key=place.__getitem__)
        places = [place[x] + apart * (number - (len(lines) - 1) / 2) for x in xs]
        means, errors = [np.mean(points[x]) for x in xs], [half_width(np.array(points[x])) for x in xs]
        axes.errorbar(places, means, errors, fmt="o-" if numeric else "o", capsize=3, label=plain(label))
    if not numeric:
        axes.set_xticks(range(len(order)), [plain(str(x)) for x in order], rotation=20, ha="right")
    elif len(order) <= MOST_TICKS:
        axes.set_xticks(order, [f"{x * 100:g}%" if chart.x in ("rate", "access") else f"{x:g}" for x in order])
    if lines:
        _finish(axes, chart.x, "mean score, with its 95% interval")
    return bool(lines)


def _curves(figure: Figure, chart: Chart, records: list[Record]) -> bool:
    records = [record for record in records if "iteration" in record.scores[0].curves][:MOST_PANELS]
    figure.set_figheight(1 + 3.5 * max(len(records), 1))
    for place, (record, name) in enumerate(zip(records, _distinguish(records, ""), strict=True), start=1):
        axes = figure.add_subplot(len(records), 1, place, title=plain(name))
        for colour, y in enumerate(y for y in chart.y if y in record.scores[0].curves):
            for number, seed in enumerate(record.scores):
                label = None if number else SCORES.get(y, y)
                axes.plot(seed.curves["iteration"], seed.curves[y], f"C{colour}", alpha=0.7, linewidth=1, label=label)
        best = record.scores[0].clean
        axes.axhline(best, color="black", linewidth=1, label="optimal")
        if record.settings.epsilon is not None:
            axes.axhline(
                least_stealthy_value(best, record.settings.epsilon), color="black", linestyle=":", label="least allowed"
            )
        _finish(axes, "iteration", "batch estimate; one line a seed")
    return bool(records)


def _grids(figure: Figure, chart: Chart, records: list[Record]) -> bool:
    from benchmark.report.plots.grid_drawing import draw_grid

    records = [record for record in records if record.drawing][:MOST_PANELS]
    figure.set_size_inches(12, 0.4 + 4.4 * max(len(records), 1))
    panels = figure.subfigures(max(len(records), 1), squeeze=False)[: len(records), 0]
    for panel, record, name in zip(panels, records, _distinguish(records, ""), strict=True):
        panel.suptitle(plain(name), fontsize="medium")
        draw_grid(panel, record)
    return bool(records)


def _finish(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=plain(x), ylabel=y)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def _setting(record: Record, name: str) -> Any:
    """A column of the record's result, or else a parameter of one of its components."""
    if (value := to_result(record).get(name)) is not None:
        return value
    settings = record.settings
    parts = [
        choice.component for choice in (settings.attack, settings.defense, settings.learner, settings.task) if choice
    ]
    for part in parts:
        if (value := part.get("parameters", {}).get(name)) is not None:
            return value
        parts += [inner for inner in part.get("parameters", {}).values() if isinstance(inner, dict)]
    return None


def _distinguish(records: list[Record], x: str) -> list[str]:
    """For each record, its settings other than `x` that not all share."""

    def without_x(label: str) -> str:
        name, _, rest = label.partition(":")
        return f"{name}:{','.join(pair for pair in rest.split(',') if not pair.startswith(f'{x}='))}".rstrip(":")

    results = [to_result(record) for record in records]
    columns = [
        [
            ""
            if result[key] is None
            else without_x(result[key])
            if isinstance(result[key], str)
            else f"{key} {result[key]:g}"
            for result in results
        ]
        for key in DESCRIBING
        if key != x
    ]
    return [
        ", ".join(filter(None, (column[place] for column in columns if len(set(column) - {""}) > 1)))
        for place in range(len(results))
    ]


def _one_clean(records: list[Record]) -> bool:
    return len({tuple(seed.clean for seed in record.scores) for record in records}) == 1
