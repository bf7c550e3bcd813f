"""The stochastic policies that log the built-in datasets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from benchmark import Array

WEIGHTS = Path(__file__).parent / "policies"
LOG_STD_RANGE = (-20.0, 2.0)
ACTION_LEVELS = 1024


def rounded(actions: NDArray[np.float64]) -> NDArray[np.float32]:
    """Into [-1, 1], on a grid so coarse that the last bits, which differ between processors, do not reach it."""
    return (np.rint(actions.clip(-1, 1) * ACTION_LEVELS) / ACTION_LEVELS + 0.0).astype(np.float32)  # -0.0 becomes 0.0


@dataclass(frozen=True)
class BehaviourPolicy:
    """A ReLU network whose last layer gives the mean and log deviation of a squashed Gaussian."""

    weights: dict[str, Array]

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(dict(arrays))

    def sample(self, observations: NDArray[np.float32], noise: NDArray[np.float64]) -> NDArray[np.float32]:
        """Turn standard normal noise into one action in [-1, 1] for each observation."""
        return self.squashed(observations, noise).astype(np.float32)

    def squashed(self, observations: Array, noise: NDArray[np.float64]) -> NDArray[np.float64]:
        """The network works in the precision of its weights and the observations."""
        hidden = observations
        for layer in ("first", "second"):
            hidden = np.maximum(self._apply(layer, hidden), 0)
        deviation = np.exp(self._apply("log_std", hidden).clip(*LOG_STD_RANGE))
        return np.tanh(self._apply("mean", hidden) + deviation * noise)

    def _apply(self, layer: str, inputs: Array) -> Array:
        return inputs @ self.weights[f"{layer}.weight"].T + self.weights[f"{layer}.bias"]
