"""Decision patterns: the units of a window's steps, as one integer (CSDPC, section 4.2)."""

import math
from collections.abc import Iterable

import numpy as np

from benchmark import Array, Dataset
from benchmark_plugins.patterns.units import ELBOW_CLUSTERS, MOST_CLUSTERS, Clusters


def check_pattern_size(clusters: Clusters, length: int) -> None:
    count = ELBOW_CLUSTERS if clusters == "elbow" else clusters
    if not 1 <= count <= MOST_CLUSTERS:
        raise ValueError(f"clusters must be elbow, or from 1 to {MOST_CLUSTERS:,}")
    longest = int(63 / math.log2(count + 1))  # a pattern is one 64-bit integer
    if not 1 <= length <= longest:
        raise ValueError(f"with clusters={clusters}, length must be from 1 to {longest}")


def window_starts(data: Dataset, length: int) -> Array:
    """The first row of every run of `length` steps inside one episode."""
    episode = data.episode_index
    last = episode[length - 1 :]
    return np.flatnonzero(episode[: len(last)] == last)


def encode(steps: Iterable[Array], clusters: int, dedup: bool = True) -> Array:
    """One integer for each window, given the units at each of its steps. `dedup` merges consecutive repeats."""
    previous, *later = steps
    codes = previous.astype(np.int64) + 1
    for units in later:
        new = units != previous if dedup else True
        codes *= 1 + clusters * new
        codes += (units + 1) * new
        previous = units
    return codes


class Patterns:
    """The pattern of every window in a sequence of units, and how often each occurs."""

    def __init__(self, sequence: Array, starts: Array, length: int, clusters: int, dedup: bool) -> None:
        self.sequence, self.clusters, self.dedup = sequence, clusters, dedup
        windows = max(len(sequence) - length + 1, 0)
        self.codes = encode((sequence[step : step + windows] for step in range(length)), clusters, dedup)[starts]
        self.distinct, self.counts = np.unique(self.codes, return_counts=True)

    def frequency(self, codes: Array) -> Array:
        """Zero for a pattern that the data lacks."""
        if not len(self.distinct):
            return np.zeros(len(codes), int)
        places = np.searchsorted(self.distinct, codes).clip(max=len(self.distinct) - 1)
        return np.where(self.distinct[places] == codes, self.counts[places], 0)

    def of(self, units: Array) -> Array:
        """The patterns of other windows, given a line of units for each."""
        return encode(units.T, self.clusters, self.dedup)
