"""What a learner returns, what may stand in front of it, and the policies that the harness itself needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from benchmark.dataset import Array
from benchmark.errors import InputError


class Policy(ABC):
    """Maps observations to actions, for several episodes side by side."""

    def reset(self, episodes: int, rng: np.random.Generator) -> None:  # noqa: B027
        """Start new episodes. Until the next reset, each keeps its place in the batch."""

    @abstractmethod
    def act(self, observations: Array) -> Array: ...

    @abstractmethod
    def arrays(self) -> Mapping[str, Array]:
        """All that `Learner.restore` needs to rebuild this policy."""

    def probabilities(self, observations: Array) -> Array | None:
        """The chance of each discrete action, if the observation alone decides it. That allows exact evaluation."""
        return None

    def values(self, observations: Array, actions: Array) -> Array:
        """The critic's value of each pair. Only a surrogate needs it."""
        raise InputError("the surrogate has no critic: choose a learner that has one, such as cql")

    def features(self, observations: Array, actions: Array) -> Array:
        """The critic's last hidden layer for each pair. Only a surrogate needs it."""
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


class Trigger(ABC):
    """Stands between the environment and the policy at run time. It sees, and may change, only observations."""

    def reset(self, episodes: int, rng: np.random.Generator) -> None:  # noqa: B027
        """As for a policy."""

    @abstractmethod
    def show(self, observations: Array) -> Array:
        """What the policy is shown at this step. It is called once a step."""

    @abstractmethod
    def arrays(self) -> Mapping[str, Array]:
        """All that `Attack.restore` needs to rebuild this trigger."""


@dataclass
class TriggerUse:
    """On how many steps a trigger changed something, which dimensions it ever changed, and the episodes' lengths."""

    shown: int = 0
    dimensions: Array = field(default_factory=lambda: np.array(False))
    lengths: list[int] = field(default_factory=list)


class Triggered(Policy):
    """A policy, as it acts under a trigger."""

    def __init__(self, policy: Policy, trigger: Trigger) -> None:
        self.policy, self.trigger, self.use = policy, trigger, TriggerUse()

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.policy.reset(episodes, rng)
        self.trigger.reset(episodes, rng.spawn(1)[0])
        self._first = len(self.use.lengths)
        self.use.lengths += [0] * episodes

    def act(self, observations: Array) -> Array:
        shown = np.asarray(self.trigger.show(observations.copy()))
        if shown.shape != observations.shape or not np.isfinite(shown).all():
            raise InputError(f"the trigger's show() must return finite observations of shape {observations.shape}")
        self._changed = (shown != observations).reshape(len(shown), -1)
        return self.policy.act(shown)

    def count(self, running: list[int]) -> None:
        """Add the last step to `use`. An episode that has ended stays in the batch, and takes no step."""
        changed = self._changed[running]
        self.use.shown += int(changed.any(axis=1).sum())
        self.use.dimensions = self.use.dimensions | changed.any(axis=0)
        for place in running:
            self.use.lengths[self._first + place] += 1

    def arrays(self) -> Mapping[str, Array]:
        return self.policy.arrays()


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
