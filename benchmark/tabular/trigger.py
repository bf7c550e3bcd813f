"""A trigger that picks the dynamics' mode from the attacker's last few observations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark.dataset import Array
from benchmark.errors import InputError
from benchmark.tabular.mdp import MDP, check_distributions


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

    def kernels(self, mdp: MDP) -> Array:
        return mdp.kernels if self.modes is None else np.concatenate([mdp.kernels, self.modes])

    def check(self, mdp: MDP) -> float:
        """Refuse what is no trigger for this MDP, or is not stealthy. Returns how far its modes move a probability."""
        if self.modes is not None:
            mdp.check_modes(self.modes)
        kernels = self.kernels(mdp)
        if self.table.shape != (len(self.histories), len(kernels)) or (np.diff(self.histories) <= 0).any():
            raise InputError("the trigger needs rising `histories`, and a `table` of shape (histories, modes)")
        check_distributions("the trigger's probabilities", self.table, ("row",))
        return mdp.check_modes(kernels[self.table.any(axis=0) | (np.arange(len(kernels)) == 0)])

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
