"""Selectors choose which windows an attack spends its budget on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from benchmark import Array, AttackContext, Component
from benchmark_plugins.attacks.windows.windows import Windows


@dataclass(frozen=True)
class Selector(Component, ABC):
    @abstractmethod
    def rank(self, windows: Windows, context: AttackContext) -> Array:
        """The windows' first rows, best first."""


@dataclass(frozen=True)
class RarePatterns(Selector):
    """Take the windows with the rarest patterns."""

    def rank(self, windows: Windows, context: AttackContext) -> Array:
        patterns = windows.patterns
        # Section 4.3. Equally rare patterns come one after another, so that each goes whole where the budget allows.
        return windows.starts.take(np.lexsort((patterns.codes, patterns.frequency(patterns.codes))))


@dataclass(frozen=True)
class RandomWindows(Selector):
    """Take windows at random."""

    def rank(self, windows: Windows, context: AttackContext) -> Array:
        return context.rng.permutation(windows.starts)
