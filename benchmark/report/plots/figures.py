"""What all plots share. No pyplot, so there is no global state and no window."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure() -> Figure:
    from matplotlib.figure import Figure

    return Figure(figsize=(7.5, 4.5), dpi=130, layout="constrained")


def plain(text: str) -> str:
    """Keep matplotlib from reading text as a formula."""
    return text.replace("$", r"\$")
