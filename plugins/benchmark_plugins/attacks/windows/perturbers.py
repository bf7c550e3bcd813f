"""Perturbers decide what happens to the chosen windows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from benchmark import Array, AttackContext, Component, Dataset, Edit
from benchmark_plugins.attacks.windows.windows import Windows

CHUNK_ROWS = 16_384
MOST_CANDIDATES = 10_000


@dataclass(frozen=True)
class Perturber(Component, ABC):
    @abstractmethod
    def perturb(self, windows: Windows, chosen: Array, context: AttackContext) -> Edit:
        """`chosen` holds one line of rows for each window."""


@dataclass(frozen=True)
class Noise(Perturber):
    """Add uniform noise within the bound."""

    def perturb(self, windows: Windows, chosen: Array, context: AttackContext) -> Edit:
        observations, actions = draw(windows.data, chosen, 1, context)
        return Edit(chosen.ravel(), observations, actions)


@dataclass(frozen=True)
class CommonestPattern(Perturber):
    """Nudge them toward the commonest ones."""

    candidates: int = 32

    def __post_init__(self) -> None:
        if not 1 <= self.candidates <= MOST_CANDIDATES:
            raise ValueError(f"candidates must be from 1 to {MOST_CANDIDATES:,}")

    def perturb(self, windows: Windows, chosen: Array, context: AttackContext) -> Edit:
        """Section 4.4: of each window's random candidates, keep the one whose pattern is most frequent."""
        patterns, length = windows.patterns, windows.length
        at_once = max(CHUNK_ROWS // (self.candidates * length), 1)
        best_observations, best_actions = [], []
        for first in range(0, len(chosen), at_once):
            observations, actions = draw(windows.data, chosen[first : first + at_once], self.candidates, context)
            frequency = patterns.frequency(patterns.of(observations, actions, length)).reshape(-1, self.candidates)
            best = np.arange(len(frequency)) * self.candidates + frequency.argmax(axis=1)
            rows = np.add.outer(best * length, np.arange(length)).ravel()
            best_observations.append(observations[rows])
            best_actions.append(actions[rows])
            context.progress(first / len(chosen))
        return Edit(chosen.ravel(), np.concatenate(best_observations), np.concatenate(best_actions))


def draw(data: Dataset, chosen: Array, candidates: int, context: AttackContext) -> tuple[Array, Array]:
    """Random observations and actions inside equation 10's box, ordered by window, then candidate, then step."""
    observations, actions = data.observations_at(chosen.ravel()), data.actions[chosen.ravel()]
    count, length = chosen.shape
    split = observations[0].size
    noise = context.rng.random((count, candidates, length, split + actions[0].size), np.float32) * 2 - 1

    def move(values: Array, shares: Array, low: Array | None = None, high: Array | None = None) -> Array:
        old = values.reshape(count, 1, length, -1)
        radius = context.threat.radius(values).reshape(count, 1, length, 1)
        new = old + shares * radius.astype(np.float32)
        if low is not None and high is not None:
            new = new.clip(low.ravel(), high.ravel())
        # Rounding can land a value on the bound, which is strict.
        inside = np.abs(np.subtract(new, old, dtype=np.float64)) < radius
        return np.where(inside, new, old).reshape(-1, *values.shape[1:])

    moved = move(observations, noise[..., :split])
    if data.discrete:
        return moved, data.actions[np.repeat(chosen, candidates, axis=0).ravel()]
    return moved, move(actions, noise[..., split:], data.action_low, data.action_high)
