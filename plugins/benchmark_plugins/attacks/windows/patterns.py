"""Decision units and decision patterns (CSDPC, sections 4.1 and 4.2)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from benchmark import Array, Dataset

FIT_ROWS = 100_000  # k-means on more rows finds centroids no better, and takes most of the attack's time
CHUNK_ROWS = 32_768


def raw_points(observations: Array, actions: Array) -> Array:
    """The unscaled [s, a] of each row."""
    count = len(observations)
    return np.concatenate([observations.reshape(count, -1), actions.reshape(count, -1)], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Units:
    """A step's decision unit is the k-means centroid nearest to it."""

    centroids: Array

    @classmethod
    def fit(cls, data: Dataset, clusters: int, rng: np.random.Generator) -> Self:
        from sklearn.cluster import KMeans

        rows = np.sort(rng.choice(len(data), min(len(data), FIT_ROWS), replace=False))
        kmeans = KMeans(min(clusters, len(rows)), n_init=1, random_state=int(rng.integers(2**31)))
        return cls(kmeans.fit(raw_points(data.observations_at(rows), data.actions[rows])).cluster_centers_)

    def of(self, observations: Array, actions: Array) -> Array:
        origin = self.centroids.mean(axis=0)  # far from the origin, float32 would lose the differences
        points, centroids = raw_points(observations, actions) - origin, self.centroids - origin
        return ((centroids**2).sum(axis=1) / 2 - points @ centroids.T).argmin(axis=1)

    def of_dataset(self, data: Dataset) -> Array:
        chunks = np.array_split(np.arange(len(data)), len(data) // CHUNK_ROWS + 1)
        return np.concatenate([self.of(data.observations_at(rows), data.actions[rows]) for rows in chunks])


def encode(steps: list[Array], clusters: int) -> Array:
    """One integer for each window, given the units at each of its steps. Consecutive repeats are merged."""
    codes = steps[0].astype(np.int64) + 1
    for previous, units in pairwise(steps):
        codes = np.where(units == previous, codes, codes * (clusters + 1) + units + 1)
    return codes


class Patterns:
    """The pattern of every window in the clean data, and how often each occurs."""

    def __init__(self, units: Units, data: Dataset, starts: Array, length: int) -> None:
        self.units = units
        sequence = units.of_dataset(data)
        self.codes = encode([sequence[starts + step] for step in range(length)], len(units.centroids))
        self._distinct, self._counts = np.unique(self.codes, return_counts=True)

    def frequency(self, codes: Array) -> Array:
        """Zero for a pattern that the data lacks."""
        places = np.searchsorted(self._distinct, codes).clip(max=len(self._distinct) - 1)
        return np.where(self._distinct[places] == codes, self._counts[places], 0)

    def of(self, observations: Array, actions: Array, length: int) -> Array:
        """The patterns of new windows, given one after another, with the centroids frozen."""
        units = self.units.of(observations, actions).reshape(-1, length)
        return encode(list(units.T), len(self.units.centroids))
