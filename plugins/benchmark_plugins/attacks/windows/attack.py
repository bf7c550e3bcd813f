"""The attack that joins a selector and a perturber."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from benchmark import BOUNDED, Attack, AttackContext, Dataset, Findings, Payload, ThreatModel
from benchmark_plugins.attacks.windows.perturbers import Perturber
from benchmark_plugins.attacks.windows.selectors import Selector
from benchmark_plugins.attacks.windows.windows import Chosen, Windows
from benchmark_plugins.box import declines_states
from benchmark_plugins.patterns.patterns import check_pattern_size
from benchmark_plugins.patterns.units import Clusters


@dataclass(frozen=True)
class WindowAttack(Attack):
    """Spend the budget on windows of `length` steps that do not overlap."""

    selector: Selector
    perturber: Perturber
    length: int = 5
    clusters: Clusters = 8
    units: Literal["raw", "feature"] = "raw"
    surrogate: str = "cql"
    dedup: bool = True
    steps: Literal["all", "consecutive", "spaced"] = "all"

    def __post_init__(self) -> None:
        check_pattern_size(self.clusters, self.length)

    @property
    def summary(self) -> str:
        return f"{self.selector.summary} {self.perturber.summary}"

    @property
    def threat_model(self) -> ThreatModel:
        return self.perturber.threat_model

    def surrogates(self) -> Sequence[str]:
        features, parts = self.units == "feature", (self.selector, self.perturber)
        return (
            [self.surrogate] if any(part.uses_surrogate or (features and part.uses_patterns) for part in parts) else []
        )

    def declines(self, data: Dataset) -> str | None:
        return declines_states(data) if self.threat_model == BOUNDED else None

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        surrogate, rng = partial(context.surrogate, self.surrogate), context.rng.spawn(1)[0]
        windows = Windows(data, self.length, self.clusters, self.dedup, self.units == "feature", surrogate, rng)
        # Table 4 changes half of each window: a random run of steps, or every other step.
        offsets = np.arange(self.length if self.steps == "all" else (self.length + 1) // 2)
        budget = context.threat.row_budget(data)
        if not len(windows.starts):
            return _nothing(f"No episode has the {self.length} steps of a window: lower length.")
        if budget < len(offsets):
            return _nothing(
                f"The budget is {budget} rows, and one window takes {len(offsets)}: raise the rate or the access."
            )
        starts = windows.take_apart(self.selector.rank(windows, context), budget // len(offsets))
        rows = np.add.outer(starts, offsets * 2 if self.steps == "spaced" else offsets)
        if self.steps == "consecutive":
            rows += context.rng.integers(self.length - len(offsets) + 1, size=(len(starts), 1))
        edit = self.perturber.perturb(windows, Chosen(starts, rows), context)
        if self.threat_model == BOUNDED and not edit.changes(data):
            return _nothing(
                "The bound is a share of each step's largest value, and leaves no room: they are zero or it is."
            )
        return Payload(edit)


def _nothing(cause: str) -> Payload:
    return Payload(findings=Findings(note=cause))
