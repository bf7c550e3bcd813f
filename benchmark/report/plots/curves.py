"""Plotting the curves that analyses report, and those that agents leave while they train."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark.errors import InputError
from benchmark.files.drafts import drafting
from benchmark.report.plots.figures import new_figure, plain
from benchmark.report.records import SeedScores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".pdf", ".svg")
MOST_MARKED, MOST_PANELS = 30, 12
ARM_COLOURS = {"clean": "#0072b2", "attacked": "#d55e00"}


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in PICTURES or not path.parent.is_dir():
        raise InputError(f"cannot plot to {path}: give a file in a folder that exists, ending in {', '.join(PICTURES)}")


def draw_curves(curves: Mapping[str, list[float]], path: Path) -> None:
    """A panel for each curve, with its `_after` beside it. A long curve gets logarithmic axes."""
    names = [name for name in curves if not name.endswith("_after")]
    if not names:
        raise InputError("no analysis gave a curve to plot: see the notes of inspect without --plot")
    figure = new_figure()
    figure.set_size_inches(5 * len(names), 4)
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        short, (y, _, x) = len(curves[name]) <= MOST_MARKED, plain(name).partition(" by ")
        for label, curve in (("before the attack", curves[name]), ("after it", curves.get(f"{name}_after"))):
            if curve:
                axes.plot(range(1, len(curve) + 1), curve, "o-" if short else "-", label=label)
        scale = "linear" if short else "log"
        axes.set(xlabel=x, ylabel=y, xscale=scale, yscale=scale)
        axes.grid(alpha=0.3)
        if len(axes.lines) > 1:
            axes.legend()
    with drafting(path) as draft:
        figure.savefig(draft)


def draw_training(seeds: Sequence[SeedScores]) -> Figure:
    """A panel for the score and one for each loss, with a line for each agent. The last score is the cell's own."""
    curves = [(seed, arm, *each) for seed in seeds for arm, named in seed.training.items() for each in named.items()]
    names, figure = list(dict.fromkeys(name for _, _, name, _ in curves))[:MOST_PANELS], new_figure()
    across = min(len(names), 3)
    figure.set_size_inches(4 * across, 3.2 * (down := -(-len(names) // across)))
    panels = {name: figure.add_subplot(down, across, place) for place, name in enumerate(names, 1)}
    for seed, arm, name, (updates, values) in (curve for curve in curves if curve[2] in panels):
        if name == "score" and (last := max(each[0][-1] for each in seed.training[arm].values())) > updates[-1]:
            updates, values = [*updates, last], [*values, getattr(seed, arm)]
        label = arm if seed is seeds[0] else None
        panels[name].plot(updates, values, ".-", c=ARM_COLOURS[arm], alpha=0.7, lw=1, label=label)
        panels[name].set(xlabel="updates", ylabel=plain(name.replace("_", " ")))
    panels[names[0]].legend()
    return figure
