"""The windows of a dataset: every run of consecutive steps inside one episode."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmark import Array, Dataset, Policy
from benchmark_plugins.patterns.patterns import Patterns, window_starts
from benchmark_plugins.patterns.units import Clusters, Units, chunks, raw_points


class Chosen(NamedTuple):
    """The first row of each chosen window, and a line of its rows that may change."""

    starts: Array
    rows: Array


@dataclass(frozen=True)
class Windows:
    """A window is named by its first row. Patterns are found only if a selector or a perturber asks for them."""

    data: Dataset
    length: int
    clusters: Clusters
    dedup: bool
    features: bool
    surrogate: Callable[[], Policy]
    rng: np.random.Generator

    @cached_property
    def starts(self) -> Array:
        return window_starts(self.data, self.length)

    @cached_property
    def units(self) -> Units:
        return Units.fit(self.data, self.clusters, self.rng, self.surrogate().features if self.features else raw_points)

    @cached_property
    def patterns(self) -> Patterns:
        sequence = self.units.of_dataset(self.data)
        return Patterns(sequence, self.starts, self.length, len(self.units.centroids), self.dedup)

    def highest(self, score: Callable[[Array, Array], Array]) -> Array:
        """The windows' first rows, from the highest sum of their steps' `score(observations, actions)` down."""
        data = self.data
        scores = np.concatenate([score(data.observations_at(rows), data.actions[rows]) for rows in chunks(data)])
        sums = np.lib.stride_tricks.sliding_window_view(scores, self.length).sum(axis=1, dtype=np.float64)
        return self.starts[np.argsort(-sums[self.starts], kind="stable")]

    def take_apart(self, ranked: Array, count: int) -> Array:
        """The first `count` windows that overlap no earlier one."""
        used, taken = bytearray(len(self.data)), list[int]()
        for start in np.ascontiguousarray(ranked).data:
            if len(taken) == count:
                break
            if not used[start] and not used[start + self.length - 1]:
                used[start : start + self.length] = b"\1" * self.length
                taken.append(start)
        return np.array(taken, np.int64)
