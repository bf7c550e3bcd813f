"""Plotting the curves that analyses report."""

from collections.abc import Mapping
from pathlib import Path

from benchmark.errors import InputError
from benchmark.files.drafts import drafting
from benchmark.report.figures import new_figure, plain

PICTURES = (".png", ".pdf", ".svg")
MOST_MARKED = 30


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
