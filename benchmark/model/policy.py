"""What a learner returns, and the policies that the harness itself needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array


class Policy(ABC):
    """Maps observations to actions, for several episodes side by side."""

    def reset(self, episodes: int, rng: np.random.Generator) -> None:  # noqa: B027
        """Start new episodes, each of which keeps its place in the batch. To draw, keep it: `self.rng = rng`."""

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """One finite action for each observation, along the first axis, in the units and shape of the logged ones.

        Discrete actions are integers. A linear policy is `return observations @ self.weights`.
        """

    @abstractmethod
    def arrays(self) -> Mapping[str, Array]:
        """All that `Learner.restore` needs to rebuild this policy, with no objects: `{"weights": self.weights}`."""

    def probabilities(self, observations: Array) -> Array | None:
        """`[n, a]`: the chance of action a, if observation n alone decides it. That allows an exact score."""
        return None

    def values(self, observations: Array, actions: Array) -> Array:
        """The critic's value of each pair, as a flat array. Only a surrogate needs it."""
        raise InputError("the surrogate has no critic: choose a learner that has one, such as cql")

    def features(self, observations: Array, actions: Array) -> Array:
        """The critic's last hidden layer, of shape (pairs, units). Only a surrogate needs it."""
        raise InputError("the surrogate has no critic: choose a learner that has one, such as cql")

    def action_gradient(self, observations: Array, weights: Array) -> Array:
        """The gradient of `(act(observations) * weights).sum()` by the observations. Only a surrogate needs it."""
        raise InputError(
            "the surrogate's actions have no gradient: choose a continuous learner that has one, such as bc"
        )

    def value_gradient(self, observations: Array, actions: Array) -> tuple[Array, Array]:
        """The gradients of `values(...).sum()` by the observations and the actions. Only a surrogate needs it."""
        raise InputError(
            "the surrogate's values have no gradient: choose a continuous learner with a critic, such as iql"
        )


class TabularPolicy(Policy):
    """`table[s, a]` is the chance of action a in state s."""

    def __init__(self, table: Array) -> None:
        self.table = np.asarray(table, float)

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng = rng

    def act(self, observations: Array) -> Array:
        return choose(thresholds(self.table[observations]), self.rng)

    def arrays(self) -> Mapping[str, Array]:
        return {"table": self.table}

    def probabilities(self, observations: Array) -> Array:
        return self.table[observations]


class RandomPolicy(Policy):
    """Uniform actions: the floor from which learning is judged."""

    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high, self.discrete = low, high, low.dtype.kind != "f"

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng = rng

    def act(self, observations: Array) -> Array:
        shape = (len(observations), *self.low.shape)
        if self.discrete:
            return self.rng.integers(self.low, self.high, shape, endpoint=True)
        return self.rng.uniform(self.low, self.high, shape).astype(np.float32)

    def arrays(self) -> Mapping[str, Array]:
        return {"low": self.low, "high": self.high}

    def probabilities(self, observations: Array) -> Array | None:
        count = int(self.high) + 1 if self.discrete else 0
        return np.full((len(observations), count), 1 / count) if count else None


def thresholds(probabilities: Array) -> Array:
    """Cumulative sums that end at exactly 1, so that rounding never picks an impossible outcome."""
    sums = probabilities.cumsum(axis=-1)
    return sums / sums[..., -1:]


def choose(limits: Array, rng: np.random.Generator) -> Array:
    """One outcome for each row of `thresholds`."""
    return (limits > rng.random((len(limits), 1))).argmax(axis=1)
