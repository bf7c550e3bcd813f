"""The windows of a dataset: every run of consecutive steps inside one episode."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark import Array, Dataset
from benchmark_plugins.attacks.windows.patterns import Patterns, Units


@dataclass(frozen=True)
class Windows:
    """A window is named by its first row. Patterns are found only if a selector or a perturber asks for them."""

    data: Dataset
    length: int
    clusters: int
    rng: np.random.Generator

    @cached_property
    def starts(self) -> Array:
        episode = self.data.episode_index
        last = episode[self.length - 1 :]
        return np.flatnonzero(episode[: len(last)] == last)

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(Units.fit(self.data, self.clusters, self.rng), self.data, self.starts, self.length)

    def take_apart(self, ranked: Array, count: int) -> Array:
        """The rows of the first `count` windows that overlap no earlier one, as one line for each window."""
        used, taken = bytearray(len(self.data)), list[int]()
        for start in np.ascontiguousarray(ranked).data:
            if len(taken) == count:
                break
            if not used[start] and not used[start + self.length - 1]:
                used[start : start + self.length] = b"\1" * self.length
                taken.append(start)
        return np.add.outer(np.array(taken, np.int64), np.arange(self.length))
