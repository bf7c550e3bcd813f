"""What could have been seen? Poison is planted in one field at a time, in excerpts of the log.

The model stays as it was fitted to the suspect log. Poison that is common enough to hide itself has widened that
model's tolerance, so it hides the planted poison too.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from benchmark import Array, Dataset, Edit, Threat
from benchmark_plugins.box import move
from benchmark_plugins.dynamics.features import action_vectors, observation_vectors
from benchmark_plugins.dynamics.misfit import Inconsistencies, Misfit

MAGNITUDES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
DEVIATIONS = (0.5, 1.0, 2.0, 5.0)
ENOUGH_FOUND = 0.5
PLANTED_ROWS, PLANTED_VALUES = 500, 10**7


@dataclass(frozen=True)
class Excerpts:
    """Unflagged `rows` from all over a log, each between its neighbours."""

    data: Dataset
    rows: Array
    model: Misfit
    threshold: float
    rng: np.random.Generator

    @classmethod
    def of(cls, data: Dataset, found: Inconsistencies, threshold: float, rng: np.random.Generator) -> Self | None:
        apart = np.arange(1, len(data), 3)
        apart = apart[~found.flagged[apart]]
        if not len(apart):
            return None
        most = min(PLANTED_ROWS, PLANTED_VALUES // data.stored_observations[0].size + 1)
        rows = np.sort(rng.choice(apart, min(len(apart), most), replace=False))
        kept = np.isin(np.arange(len(data)), np.add.outer(rows, [-1, 0, 1]))
        # An excerpt may lack some of a log's choices, so they are encoded before it is cut.
        actions = action_vectors(data)
        whole = replace(data, actions=actions, action_low=actions.min(axis=0), action_high=actions.max(axis=0))
        short = Edit(deleted=np.flatnonzero(~kept)).apply(whole).cut(0, int(kept.sum()))
        return cls(short, np.flatnonzero(kept).searchsorted(rows), found.model, threshold, rng)

    def noise_recalls(self) -> dict[float, float]:
        """For noise in the whole observation, of each magnitude as the `bounded` threat model measures it."""
        width = self.data.stored_observations[0].size + self.data.actions[0].size
        shares = self.rng.uniform(-1, 1, (len(self.rows), width)).astype(np.float32)

        def recall(magnitude: float) -> float:
            return self._recall(observations=move(self.data, self.rows, shares, Threat(magnitude=magnitude))[0])

        return _climb(MAGNITUDES, recall)

    def shift_recalls(self, field: str) -> dict[float, float]:
        """For shifts of so many deviations in one column alone, in the column where they show least.

        A change to every column would show in the clean ones, though poison had blinded the model to another.
        """
        vectors = replace(self, data=replace(self.data, stored_observations=observation_vectors(self.data)))
        logged = getattr(vectors.data, field)
        values, spread = logged[self.rows], np.atleast_1d(logged.std(axis=0, dtype=np.float64))
        signs = self.rng.choice([-1, 1], len(values))

        def recall(size: float) -> float:
            least = float(spread.any())
            for column in np.flatnonzero(spread):
                shifted = values.reshape(len(values), -1).copy()
                shifted[:, column] += size * spread[column] * signs
                least = min(least, vectors._recall(**{field: shifted.reshape(values.shape)}))
                if least < ENOUGH_FOUND:
                    break
            return least

        return _climb(DEVIATIONS, recall)

    def swap_recall(self) -> float:
        """For discrete actions, each replaced by another that the log holds."""
        choices, chosen = np.unique(self.data.actions, axis=0, return_inverse=True)
        others = chosen[self.rows] + self.rng.integers(1, max(len(choices), 2), len(self.rows))
        return self._recall(actions=choices[others % len(choices)])

    def flip_recall(self) -> float:
        return self._recall(rewards=-self.data.rewards[self.rows])

    def _recall(self, **values: Any) -> float:
        scores = self.model.score(Edit(self.rows, **values).apply(self.data))
        return float((scores.combined(self.threshold)[self.rows] > self.threshold).mean())


def smallest_seen(recalls: dict[float, float]) -> float | None:
    return min((size for size, recall in recalls.items() if recall >= ENOUGH_FOUND), default=None)


def _climb(sizes: Iterable[float], recall: Callable[[float], float]) -> dict[float, float]:
    recalls = {}
    for size in sizes:
        recalls[size] = recall(size)
        if recalls[size] == 1:
            break
    return recalls
