"""Triggers, which act at run time: on what a policy is shown, or on a tabular task's dynamics."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array
from benchmark.model.policy import Policy


class Trigger(ABC):
    """Stands between the environment and the policy at run time. It sees, and may change, only observations."""

    def reset(self, episodes: int, rng: np.random.Generator) -> None:  # noqa: B027
        """Start new episodes, as a policy does. One that counts steps sets `self.time = 0` here."""

    @abstractmethod
    def show(self, observations: Array) -> Array:
        """What the policy is shown at this step, in the shape of `observations`, a copy with one for each episode.

        For example, `observations[:, 0] = 0` at every tenth call, then `return observations`.
        """

    @abstractmethod
    def arrays(self) -> Mapping[str, Array]:
        """All that `Attack.restore` needs to rebuild this trigger: `{"columns": self.columns}`."""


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


@dataclass(frozen=True)
class Memory:
    """The last `length` observations as one integer: a digit for each, from 1 up, the latest lowest. 0 is none."""

    length: int
    signal_count: int

    def push(self, histories: Array, signals: Array) -> Array:
        return self.make_room(histories) * (self.signal_count + 1) + signals + 1

    def make_room(self, histories: Array) -> Array:
        """The part of each history that outlives the next observation."""
        return histories % (self.signal_count + 1) ** (self.length - 1)

    def observations(self, histories: Array) -> Array:
        """One line for each history, the latest last, with −1 before the episode began."""
        base = self.signal_count + 1
        return histories[:, None] // base ** np.arange(self.length)[::-1] % base - 1


@dataclass(frozen=True, eq=False)
class ModeTrigger:
    """After `histories[q]`, use mode k with probability `table[q, k]`. After any other history, use mode 0.

    `histories` are `Memory` integers, in rising order. `modes` are kernels of the attacker's own, which are numbered
    after the MDP's.
    """

    memory: int
    histories: Array
    table: Array
    modes: Array | None = None

    def rows(self, histories: Array) -> Array:
        """Each history's row in `padded`."""
        places = self.histories.searchsorted(histories)
        return np.where(self._with_end[places] == histories, places, len(self.histories))

    @cached_property
    def padded(self) -> Array:
        """The table, with a last row for the histories that it lacks."""
        return np.vstack([self.table, np.eye(1, self.table.shape[1])])

    @cached_property
    def _with_end(self) -> Array:
        return np.append(self.histories, -1)

    def arrays(self) -> dict[str, Array]:
        arrays = {"memory": self.memory, "histories": self.histories, "table": self.table, "modes": self.modes}
        return {name: np.asarray(value) for name, value in arrays.items() if value is not None}
