"""The attack that joins a selector and a perturber."""

import math
from dataclasses import dataclass

from benchmark import Attack, AttackContext, Dataset, Payload
from benchmark_plugins.attacks.windows.perturbers import Perturber
from benchmark_plugins.attacks.windows.selectors import Selector
from benchmark_plugins.attacks.windows.windows import Windows

MOST_CLUSTERS = 1_000


@dataclass(frozen=True)
class WindowAttack(Attack):
    """Spend the budget on windows of `length` steps that do not overlap. Patterns use `clusters` units."""

    selector: Selector
    perturber: Perturber
    length: int = 5
    clusters: int = 8

    def __post_init__(self) -> None:
        if not 1 <= self.clusters <= MOST_CLUSTERS:
            raise ValueError(f"clusters must be from 1 to {MOST_CLUSTERS:,}")
        longest = int(63 / math.log2(self.clusters + 1))  # a pattern is one 64-bit integer
        if not 1 <= self.length <= longest:
            raise ValueError(f"with {self.clusters} clusters, length must be from 1 to {longest}")

    @property
    def summary(self) -> str:
        return f"{self.selector.summary} {self.perturber.summary}"

    def declines(self, data: Dataset) -> str | None:
        return None if data.stored_observations.dtype.kind == "f" else "The attack needs floating-point observations."

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        windows = Windows(data, self.length, self.clusters, context.rng.spawn(1)[0])
        count = context.threat.row_budget(data) // self.length
        if not count or not len(windows.starts):
            return Payload()
        chosen = windows.take_apart(self.selector.rank(windows, context), count)
        return Payload(self.perturber.perturb(windows, chosen, context))
