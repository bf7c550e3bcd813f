"""A model of a log's own dynamics, fitted so that a minority of bad rows does not bend it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmark import Array

FEATURES, ROWS_A_FEATURE = 256, 20
FIT_ROWS, ROWS_AT_ONCE = 20_000, 4_096
REFITS, TRUSTED = 3, 0.8
RIDGE = 1e-7
FINEST = 0.02  # of a target's deviation: a smaller miss says more about the model than about the data


@dataclass(frozen=True)
class Regression:
    """Linear in the standardised inputs and in random bends of them. `whitening` makes its usual misses about 1."""

    centre: Array
    spread: Array
    bends: Array
    weights: Array
    whitening: Array

    @classmethod
    def fit(cls, inputs: Array, targets: Array, rng: np.random.Generator, most_bends: int = FEATURES) -> Self:
        """The refits approach least absolute misses. Dropping the worst rows instead would drop every hard regime."""
        centre, spread, scale = inputs.mean(axis=0), deviation(inputs), deviation(targets)
        width, count = inputs.shape[1], min(most_bends, len(inputs) // ROWS_A_FEATURE)
        bends = np.vstack([rng.normal(size=(width, count)) / np.sqrt(width), rng.normal(size=count)]).astype(np.float32)
        features = _features((inputs - centre) / spread, bends).astype(np.float64)
        scaled, trust = targets / scale.astype(np.float64), np.ones((len(inputs), 1))
        for _ in range(REFITS + 1):
            weighed = features * (root := np.sqrt(trust))
            gram = weighed.T @ weighed
            weights = np.linalg.solve(gram + RIDGE * len(inputs) * np.eye(len(gram)), weighed.T @ (scaled * root))
            misses = scaled - features @ weights
            variances, axes = np.linalg.eigh((misses * trust).T @ (misses * trust) / (trust**2).sum())
            whitening = axes / np.sqrt(np.maximum(variances, 0) + FINEST**2)
            sizes = np.linalg.norm(misses @ whitening, axis=1, keepdims=True) + 1e-9
            trust = np.minimum(np.quantile(sizes, TRUSTED) / sizes, 1)
        return cls(
            centre, spread, bends, (weights * scale).astype(np.float32), (whitening / scale[:, None]).astype(np.float32)
        )

    def predict(self, inputs: Array) -> Array:
        parts = np.array_split(inputs, len(inputs) // ROWS_AT_ONCE + 1)
        return np.concatenate(
            [_features((part - self.centre) / self.spread, self.bends) @ self.weights for part in parts]
        )


def sample(rows: Array, rng: np.random.Generator) -> Array:
    return np.sort(rng.choice(rows, min(len(rows), FIT_ROWS), replace=False))


def deviation(values: Array) -> Array:
    """Of each column, or 1 where it is constant."""
    spread = values.std(axis=0, dtype=np.float64)
    return np.where(spread > 1e-6 * np.abs(values).max(axis=0), spread, 1).astype(np.float32)


def _features(inputs: Array, bends: Array) -> Array:
    features = np.ones((len(inputs), inputs.shape[1] + 1 + bends.shape[1]), np.float32)
    features[:, : inputs.shape[1]] = inputs
    bent = inputs @ bends[:-1] + bends[-1]
    np.sqrt(np.square(bent, out=bent) + np.float32(0.25), out=features[:, inputs.shape[1] + 1 :])
    return features
