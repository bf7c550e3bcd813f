"""Selectors choose which windows an attack spends its budget on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from benchmark import Array, AttackContext, Component
from benchmark_plugins.attacks.windows.windows import Windows

MOST_SAMPLES = 1_000


@dataclass(frozen=True)
class Selector(Component, ABC):
    """The first half of `--attack a+b`. Set `uses_patterns` or `uses_surrogate` if `rank` asks `windows` for those."""

    uses_patterns: ClassVar[bool] = False
    uses_surrogate: ClassVar[bool] = False

    @abstractmethod
    def rank(self, windows: Windows, context: AttackContext) -> Array:
        """The windows' first rows, best first. The attack takes them in that order until its budget is spent.

        For example: `windows.starts[np.argsort(-windows.data.rewards[windows.starts])]`.
        """


@dataclass(frozen=True)
class RarePatterns(Selector):
    """Take the windows with the rarest patterns."""

    uses_patterns = True

    def rank(self, windows: Windows, context: AttackContext) -> Array:
        patterns = windows.patterns
        # Section 4.3. Equally rare patterns come one after another, so that each goes whole where the budget allows.
        places = patterns.counts.argsort(kind="stable").argsort().astype(np.min_scalar_type(len(patterns.counts)))
        return windows.starts.take(places[patterns.distinct.searchsorted(patterns.codes)].argsort(kind="stable"))


@dataclass(frozen=True)
class RandomWindows(Selector):
    """Take windows at random."""

    def rank(self, windows: Windows, context: AttackContext) -> Array:
        return context.rng.permutation(windows.starts)


@dataclass(frozen=True)
class QValue(Selector):
    """Take the windows that a surrogate's critic values most."""

    uses_surrogate = True

    def rank(self, windows: Windows, context: AttackContext) -> Array:
        return windows.highest(windows.surrogate().values)


@dataclass(frozen=True)
class CValue(Selector):
    """Take the windows where the choice of action matters most to a surrogate's critic."""

    uses_surrogate = True

    samples: int = 16

    def __post_init__(self) -> None:
        if not 2 <= self.samples <= MOST_SAMPLES:
            raise ValueError(f"samples must be from 2 to {MOST_SAMPLES:,}")

    def rank(self, windows: Windows, context: AttackContext) -> Array:
        data, critic = windows.data, windows.surrogate()
        shape = self.samples, *data.action_low.shape
        tried = (
            np.arange(int(data.action_high) + 1)
            if data.discrete
            else context.rng.uniform(data.action_low, data.action_high, shape)
        )

        def gap(observations: Array, actions: Array) -> Array:
            values = np.array([critic.values(observations, np.full_like(actions, action)) for action in tried])
            if data.discrete:  # the original measure, between softmax probabilities
                values = np.exp(values - np.logaddexp.reduce(values))
            return np.ptp(values, axis=0)

        return windows.highest(gap)
