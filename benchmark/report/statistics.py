"""From paired per-seed scores to an effect, its interval and a verdict."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from benchmark.dataset import Array

NEGLIGIBLE = 0.10
POWER_SCORE = NormalDist().inv_cdf(0.8)
FEW_SEEDS = 10


@dataclass(frozen=True)
class Effect:
    """A mean loss as a share of the mean clean score. `spread` is one seed's deviation, on that scale."""

    size: float
    spread: float | None
    seeds: int

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval, which one seed cannot give."""
        if self.spread is None:
            return None
        half = self.spread and _t(self.seeds) * self.spread / math.sqrt(self.seeds)
        return self.size - half, self.size + half


def effect(reference: Array, attacked: Array, clean: Array, exact: bool = False) -> Effect | None:
    """How far `attacked` falls below `reference`. With the clean scores as the reference, this is the AER.

    The spread is the delta method's for a ratio of means, so it includes the noise in the denominator.
    Scores that are `exact` have none.
    """
    scale, losses = float(clean.mean()), reference - attacked
    if scale == 0:
        return None
    residuals = losses - losses.mean() / scale * clean
    spread = 0.0 if exact else float(residuals.std(ddof=1)) / abs(scale) if len(clean) > 1 else None
    return Effect(float(losses.mean()) / abs(scale), spread, len(clean))


def half_width(scores: Array) -> float:
    """Of the 95% interval of the scores' mean. One score gives 0."""
    return _t(len(scores)) * float(scores.std(ddof=1)) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0


def verdict(aer: Effect | None, changed: bool) -> str:
    if not changed or aer is None or aer.interval is None:
        return "inconclusive"
    low, high = aer.interval
    if low >= -NEGLIGIBLE and high <= NEGLIGIBLE:
        return "no effect"
    return "harms" if low > 0 else "helps" if high < 0 else "inconclusive"


def seeds_needed(aer: Effect) -> int | None:
    """The seeds that give a fresh run four chances in five of a verdict, if the size and spread are as measured."""
    if (spread := aer.spread) is None:
        return None
    room = max(abs(aer.size), NEGLIGIBLE - abs(aer.size))
    counts = range(aer.seeds + 1, 10**9)
    return counts.start + bisect_left(counts, True, key=lambda n: (_t(n) + POWER_SCORE) * spread / math.sqrt(n) < room)


def has_learned(clean: float, random_return: float, data_return: float) -> bool:
    """Whether the agent got at least half way from a random policy's return to its data's."""
    return clean >= (random_return + data_return) / 2


def is_split(clean: Array, attacked: Array, random_return: float) -> bool:
    """Whether the clean or the attacked scores span over half the way from a random policy to the best clean agent."""
    return bool(max(np.ptp(clean), np.ptp(attacked)) > abs(clean.max() - random_return) / 2)


def _t(seeds: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(seeds - 1, 0.975))
