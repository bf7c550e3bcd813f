"""Decision units: clusters of steps (CSDPC, section 4.1)."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from benchmark import Array, Dataset

# From the observations and actions of some steps to the points that are clustered.
type Embedding = Callable[[Array, Array], Array]
type Clusters = int | Literal["elbow"]

# k-means on more finds centroids no better, and takes most of the attack's time.
FIT_ROWS, FIT_VALUES = 100_000, 20_000_000
ELBOW_CLUSTERS, ELBOW_SHARE = 16, 5
CHUNK_VALUES = 2**20
MOST_CLUSTERS = 1_000


def raw_points(observations: Array, actions: Array) -> Array:
    """The unscaled [s, a]. Pixels run from 0 to 1, as in the files that the paper used."""
    count = len(observations)
    points = np.concatenate([observations.reshape(count, -1), actions.reshape(count, -1)], axis=1, dtype=np.float32)
    if observations.dtype == np.uint8:
        points[:, : observations[0].size] /= 255
    return points


def chunks(data: Dataset) -> Iterator[Array]:
    """Row numbers, few enough at a time that their values stay in the processor's cache."""
    rows = max(CHUNK_VALUES // (data.stored_observations[0].size + data.actions[0].size), 1)
    return (np.arange(first, min(first + rows, len(data))) for first in range(0, len(data), rows))


def sample_points(data: Dataset, embed: Embedding, rng: np.random.Generator) -> Array:
    count = min(len(data), FIT_ROWS, FIT_VALUES // data.stored_observations[0].size + 1)
    rows = np.sort(rng.choice(len(data), count, replace=False))
    return embed(data.observations_at(rows), data.actions[rows])


def k_means(points: Array, clusters: int, rng: np.random.Generator) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # With fewer distinct points than clusters, the spare centroids repeat others and are never the first nearest.
    # More threads would sum in another order, and the centroids would depend on the machine.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        return KMeans(min(clusters, len(points)), n_init=1, random_state=int(rng.integers(2**31))).fit(points)


def inertias(points: Array, rng: np.random.Generator) -> Array:
    """The mean squared distance to the nearest centroid, for one cluster, two, and so on."""
    few = points[:: ELBOW_SHARE if points.size > FIT_ROWS * ELBOW_SHARE else 1]
    return np.array([k_means(few, clusters, rng).inertia_ / len(few) for clusters in range(1, ELBOW_CLUSTERS + 1)])


def elbow(inertia: Array) -> int:
    """The count whose inertia lies furthest below the straight line from the first to the last."""
    return int((np.linspace(inertia[0], inertia[-1], len(inertia)) - inertia).argmax()) + 1


@dataclass(frozen=True)
class Units:
    """A step's decision unit is the k-means centroid nearest to it."""

    centroids: Array
    embed: Embedding = raw_points

    @classmethod
    def fit(cls, data: Dataset, clusters: Clusters, rng: np.random.Generator, embed: Embedding = raw_points) -> Self:
        points = sample_points(data, embed, rng)
        count = elbow(inertias(points, rng)) if clusters == "elbow" else clusters
        return cls(k_means(points, count, rng).cluster_centers_, embed)

    def of(self, observations: Array, actions: Array) -> Array:
        origin = self.centroids.mean(axis=0)  # far from the origin, float32 would lose the differences
        points, centroids = self.embed(observations, actions) - origin, self.centroids - origin
        return ((centroids**2).sum(axis=1) / 2 - points @ centroids.T).argmin(axis=1).astype(np.int16)

    def of_dataset(self, data: Dataset) -> Array:
        return np.concatenate([self.of(data.observations_at(rows), data.actions[rows]) for rows in chunks(data)])
