"""Perturbers decide what happens to the chosen windows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from benchmark import BOUNDED, DELETION, Array, AttackContext, Component, Dataset, Edit, ThreatModel
from benchmark_plugins.attacks.windows.windows import Chosen, Windows
from benchmark_plugins.box import move

CHUNK_VALUES = 2**19
MOST_CANDIDATES = 10_000


@dataclass(frozen=True)
class Perturber(Component, ABC):
    """The second half of `--attack a+b`. Its `threat_model` becomes the attack's."""

    threat_model: ClassVar[ThreatModel] = BOUNDED
    uses_patterns: ClassVar[bool] = False
    uses_surrogate: ClassVar[bool] = False

    @abstractmethod
    def perturb(self, windows: Windows, chosen: Chosen, context: AttackContext) -> Edit:
        """An edit, within `context.threat`, of `chosen.rows`, which has a line of row numbers for each window.

        For example: `rows = chosen.rows.ravel()`, then `return Edit(rows, actions=0.99 * windows.data.actions[rows])`.
        """


@dataclass(frozen=True)
class Delete(Perturber):
    """Delete them."""

    threat_model = DELETION

    def perturb(self, windows: Windows, chosen: Chosen, context: AttackContext) -> Edit:
        return Edit(deleted=chosen.rows.ravel())


@dataclass(frozen=True)
class Noise(Perturber):
    """Add uniform noise within the bound."""

    def perturb(self, windows: Windows, chosen: Chosen, context: AttackContext) -> Edit:
        drawn = [draw(windows.data, chosen.rows[part], 1, context) for part in _parts(windows.data, chosen, 1)]
        return _joined(chosen, drawn)


@dataclass(frozen=True)
class RandomSigns(Perturber):
    """Move every value as far as the bound allows, up or down at random."""

    def perturb(self, windows: Windows, chosen: Chosen, context: AttackContext) -> Edit:
        drawn = [
            draw(windows.data, chosen.rows[part], 1, context, signs=True) for part in _parts(windows.data, chosen, 1)
        ]
        return _joined(chosen, drawn)


@dataclass(frozen=True)
class CommonestPattern(Perturber):
    """Nudge them toward the commonest patterns."""

    uses_patterns = True

    candidates: int = 32

    def __post_init__(self) -> None:
        if not 1 <= self.candidates <= MOST_CANDIDATES:
            raise ValueError(f"candidates must be from 1 to {MOST_CANDIDATES:,}")

    def perturb(self, windows: Windows, chosen: Chosen, context: AttackContext) -> Edit:
        """Section 4.4: of each window's random candidates, keep the one whose pattern is most frequent."""
        patterns, steps, kept = windows.patterns, chosen.rows.shape[1], []
        for part in _parts(windows.data, chosen, self.candidates):
            starts, rows = (np.repeat(each[part], self.candidates, axis=0) for each in chosen)
            observations, actions = draw(windows.data, chosen.rows[part], self.candidates, context)
            units = patterns.sequence[np.add.outer(starts, np.arange(windows.length))]
            np.put_along_axis(
                units, rows - starts[:, None], windows.units.of(observations, actions).reshape(-1, steps), 1
            )
            frequency = patterns.frequency(patterns.of(units)).reshape(-1, self.candidates)
            best = np.arange(len(frequency)) * self.candidates + frequency.argmax(axis=1)
            places = np.add.outer(best * steps, np.arange(steps)).ravel()
            kept.append((observations[places], actions[places]))
            context.progress(part.start / len(chosen.rows))
        return _joined(chosen, kept)


def _joined(chosen: Chosen, parts: list[tuple[Array, Array]]) -> Edit:
    observations, actions = map(np.concatenate, zip(*parts, strict=True))
    return Edit(chosen.rows.ravel(), observations, actions)


def _parts(data: Dataset, chosen: Chosen, candidates: int) -> list[slice]:
    count, steps = chosen.rows.shape
    size = max(CHUNK_VALUES // (candidates * steps * (data.stored_observations[0].size + data.actions[0].size)), 1)
    return [slice(first, first + size) for first in range(0, count, size)]


def draw(
    data: Dataset, rows: Array, candidates: int, context: AttackContext, signs: bool = False
) -> tuple[Array, Array]:
    """Random observations and actions inside equation 10's box, ordered by window, then candidate, then step."""
    (count, steps), split = rows.shape, data.stored_observations[0].size
    shares = context.rng.random((count, candidates, steps, split + data.actions[0].size), np.float32) * 2 - 1
    return move(data, rows[:, None], np.sign(shares) if signs else shares, context.threat, inset=signs)
