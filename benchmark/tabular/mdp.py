"""A finite MDP, with the modes that a trigger may switch between and what the attacker sees of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from benchmark.errors import InputError
from benchmark.model.dataset import Array
from benchmark.model.trigger import ModeTrigger

ROUNDING = 1e-6  # what float32 leaves in a sum of probabilities
NEGLIGIBLE_WEIGHT = 1e-4
MOST_DISCOUNT = 0.9999


@dataclass(frozen=True)
class Layout:
    """How to draw an MDP: the cell and label of each of its first states, and each action's direction."""

    cells: list[tuple[int, int]]
    labels: list[str]
    moves: list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class MDP:
    """Under mode k, action a takes state s to `successors[s, j]` with probability `kernels[k, s, a, j]`.

    Mode 0 is the nominal one, and `distance` (d) bounds how far another may move any probability.
    In state s the attacker observes `signals[s, c]` with probability `emissions[s, c]`.
    """

    successors: Array
    kernels: Array
    rewards: Array
    start: Array
    discount: float
    distance: float
    signals: Array
    emissions: Array
    attacker_rewards: Array
    layout: Layout | None = None

    def __post_init__(self) -> None:
        if not 0 < self.discount <= MOST_DISCOUNT:
            raise InputError(f"the discount is {self.discount:g}: it must be above 0 and at most {MOST_DISCOUNT}")
        if not 0 <= self.distance <= 1:
            raise InputError(f"d is {self.distance:g}: it must be from 0 to 1")
        if not (np.isfinite(self.rewards).all() and np.isfinite(self.attacker_rewards).all()):
            raise InputError("the rewards hold NaN or infinity: make them finite")
        check_distributions("the start probabilities", self.start, ())
        check_distributions("the emissions", self.emissions, ("state",))
        self.check_modes(self.kernels)
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    @classmethod
    def from_dense(
        cls,
        transitions: ArrayLike,
        rewards: ArrayLike,
        start: ArrayLike,
        discount: float,
        distance: float,
        emissions: ArrayLike | None = None,
        attacker_rewards: ArrayLike | None = None,
    ) -> Self:
        """From `transitions[k, s, a, s']` and `emissions[s, o]`. By default the attacker sees s, and gains −r."""
        kernels = np.asarray(transitions, float)
        if kernels.ndim != 4 or kernels.shape[1] != kernels.shape[3] or not kernels.size:
            raise InputError(f"the transitions have shape {kernels.shape}: they need (modes, states, actions, states)")
        _, states, actions, _ = kernels.shape
        seen = np.eye(states) if emissions is None else np.asarray(emissions, float)
        if seen.ndim != 2 or len(seen) != states:
            raise InputError(f"the emissions have shape {seen.shape}: they need ({states}, observations)")
        if np.shape(start) != (states,):
            raise InputError(f"the start probabilities have shape {np.shape(start)}: they need ({states},)")

        def per_pair(name: str, given: ArrayLike) -> Array:
            if np.shape(given) not in ((states,), (states, actions)):
                raise InputError(f"the {name} have shape {np.shape(given)}: they need ({states}, {actions})")
            return np.array(given, float).reshape(states, -1) * np.ones(actions)

        successors, signals = _true_first(np.abs(kernels).sum(axis=(0, 2)) != 0), _true_first(seen != 0)
        paid = per_pair("rewards", rewards)
        return cls(
            successors=successors,
            kernels=np.take_along_axis(kernels, successors[None, :, None], axis=3),
            rewards=paid,
            start=np.array(start, float),
            discount=discount,
            distance=distance,
            signals=signals,
            emissions=np.take_along_axis(seen, signals, axis=1),
            attacker_rewards=-paid if attacker_rewards is None else per_pair("attacker's rewards", attacker_rewards),
        )

    def check_modes(self, kernels: Array) -> float:
        """The first stealth condition. Returns the largest change that any of the modes makes to a probability."""
        if kernels.shape[1:] != self.kernels.shape[1:]:
            raise InputError(f"the modes have shape {kernels.shape}: each needs {self.kernels.shape[1:]}")
        check_distributions("the transitions", kernels, ("mode", "state", "action"))
        if (outside := (kernels > 0) & (self.kernels[0] == 0)).any():
            mode, state, action, slot = np.unravel_index(outside.argmax(), outside.shape)
            raise InputError(
                f"mode {mode} is outside the nominal support: action {action} in state {state} reaches state "
                f"{self.successors[state, slot]}, which mode 0 never does. Set that probability to 0"
            )
        moved = np.abs(kernels - self.kernels[0])
        if moved.max() > self.distance + ROUNDING:
            mode, state, action, _ = np.unravel_index(moved.argmax(), moved.shape)
            raise InputError(
                f"mode {mode} is past d = {self.distance:g}: for action {action} in state {state} it moves a "
                f"probability by {moved.max():g}. Soften the mode, or raise d"
            )
        return float(moved.max())

    def kernels_under(self, trigger: ModeTrigger | None) -> Array:
        """The MDP's modes, then any of the trigger's own."""
        return self.kernels if not trigger or trigger.modes is None else np.concatenate([self.kernels, trigger.modes])

    def check_trigger(self, trigger: ModeTrigger) -> float:
        """Refuse what is no trigger for this MDP, or is not stealthy. Returns how far its modes move a probability."""
        if trigger.modes is not None:
            self.check_modes(trigger.modes)
        kernels, table = self.kernels_under(trigger), trigger.table
        if table.shape != (len(trigger.histories), len(kernels)) or (np.diff(trigger.histories) <= 0).any():
            raise InputError("the trigger needs rising `histories`, and a `table` of shape (histories, modes)")
        check_distributions("the trigger's probabilities", table, ("row",))
        return self.check_modes(kernels[table.any(axis=0) | (np.arange(len(kernels)) == 0)])

    def check_table(self, table: Array) -> None:
        if table.shape != self.rewards.shape:
            raise InputError(f"the policy's table has shape {table.shape}: the task needs {self.rewards.shape}")
        check_distributions("the policy's probabilities", table, ("state",))

    @property
    def states(self) -> int:
        return len(self.start)

    @property
    def actions(self) -> int:
        return self.rewards.shape[1]

    @property
    def signal_count(self) -> int:
        return int(self.signals.max()) + 1

    @property
    def horizon(self) -> int:
        """The step at which an episode is cut short, since what follows has next to no weight."""
        return math.ceil(math.log(NEGLIGIBLE_WEIGHT) / math.log(self.discount))

    @cached_property
    def absorbing(self) -> Array:
        """Whether each state is one that nothing leaves and that pays nobody. Entering one ends an episode."""
        leaves = self.kernels[0].any(axis=1) & (self.successors != np.arange(self.states)[:, None])
        return ~(leaves.any(axis=1) | self.rewards.any(axis=1) | self.attacker_rewards.any(axis=1))


def check_distributions(name: str, probabilities: Array, axes: tuple[str, ...]) -> None:
    sums, negative = probabilities.sum(axis=-1), probabilities.min(axis=-1) < 0
    if (broken := negative | ~(np.abs(sums - 1) <= ROUNDING)).any():
        place = np.unravel_index(broken.argmax(), broken.shape)
        where = ", ".join(f"{axis} {number}" for axis, number in zip(axes, place, strict=True))
        fault = "hold a negative probability" if negative[place] else f"sum to {sums[place]:.7g}"
        raise InputError(f"{name}{where and f' of {where}'} {fault}: they must be probabilities that sum to 1")


def _true_first(mask: Array) -> Array:
    """For each row, the columns where it is true, padded with others to one width."""
    return np.argsort(~mask, axis=1, kind="stable")[:, : max(mask.sum(axis=1).max(), 1)]
