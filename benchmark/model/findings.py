"""Figures that a component reports about its own work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array


@dataclass(frozen=True)
class Findings:
    """`measures` become columns of the cell's row. `curves` are short series that its record keeps for plots.

    An attack that changed nothing says why in `note`.
    """

    measures: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Sequence[float] | Array] = field(default_factory=dict)
    note: str | None = None

    def plain(self) -> dict[str, Any]:
        for name, values in {**self.measures, **self.curves}.items():
            if not np.isfinite(values).all():
                raise InputError(f"the finding {name!r} holds NaN or infinity: leave it out where it is undefined")
        return {
            "note": self.note,
            "measures": {name: float(value) for name, value in self.measures.items()},
            "curves": {name: [float(f"{value:.6g}") for value in curve] for name, curve in self.curves.items()},
        }
