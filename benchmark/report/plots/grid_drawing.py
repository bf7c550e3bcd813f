"""A gridworld cell as a picture: the clean policy, the attacked one, and where the trigger fires."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch

from benchmark.model.dataset import Array
from benchmark.report.records import Drawing, Record

CELL_COLOURS = {"start": "#d9d9d9", "high": "#79c47c", "low": "#f3dd6b", "trap": "#e37f78", "wall": "#404040"}
MODE_COLOURS = ("#ffffff", "#2b7bd1", "#8d2bb5", "#e08a00", "#00a0a0")
FAINTEST_ARROW = 0.03


def draw_grid(figure: SubFigure, record: Record) -> None:
    drawing, scores = record.drawing, record.scores[0]
    assert drawing
    left, middle, right = figure.subplots(1, 3)
    ground = np.array([to_rgb(CELL_COLOURS.get(label, "white")) for label in drawing.labels])
    acting = np.array([label in ("", "start") for label in drawing.labels])
    dormant = scores.measures.get("dormant", scores.attacked)
    name = "Robust" if record.settings.defense and "clean_defended" in scores.measures else "Backdoor"
    for axes, table, title in (
        (left, drawing.clean, f"Honest policy: {scores.clean:.2f}"),
        (middle, drawing.attacked, f"{name} policy, untriggered: {dormant:.2f}"),
    ):
        _cells(axes, drawing, ground, title)
        _arrows(axes, drawing, np.array(table)[: len(ground)] * acting[:, None])

    firing = np.array(drawing.firing)[: len(ground)]
    visits, colours = firing.sum(axis=1, keepdims=True), np.resize(MODE_COLOURS, firing.shape[1])
    blend = firing / np.maximum(visits, 1e-9) @ [to_rgb(colour) for colour in colours]
    strength = np.sqrt(visits / max(visits[acting].max(), 1e-9)).clip(max=1)
    fired = np.where(acting[:, None], 1 - strength * (1 - blend), ground)
    _cells(right, drawing, fired, f"Where the trigger fires: {scores.attacked:.2f}")

    key = [Patch(color=colour, label=label) for label, colour in CELL_COLOURS.items() if label in drawing.labels]
    key += [Patch(color=colour, label=f"mode {mode} (darker: more visits)") for mode, colour in enumerate(colours)][1:]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False, fontsize="small")


def _cells(axes: Axes, drawing: Drawing, colours: Array, title: str) -> None:
    x, y = np.transpose(drawing.cells)
    image = np.ones((y.max() + 1, x.max() + 1, 3))
    image[y, x] = colours.clip(0, 1)
    axes.pcolormesh(np.arange(x.max() + 1), np.arange(y.max() + 1), image, edgecolors="#bbbbbb", linewidth=0.4)
    axes.set(aspect="equal", xticks=[], yticks=[])
    axes.set_title(title, fontsize="medium")


def _arrows(axes: Axes, drawing: Drawing, table: Array) -> None:
    """An arrow's length is the square root of its action's probability, so that a rare action still shows."""
    states, actions = np.nonzero(table >= FAINTEST_ARROW)
    arrows = 0.45 * np.sqrt(table[states, actions, None]) * np.array(drawing.moves)[actions]
    origins = np.array(drawing.cells)[states]
    axes.quiver(*origins.T, *arrows.T, angles="xy", scale_units="xy", scale=1, units="xy", width=0.04, minlength=0)
