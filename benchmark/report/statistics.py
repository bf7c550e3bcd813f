"""From paired per-seed scores to an effect, its interval and a verdict."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from benchmark.model.dataset import Array

LEVEL = 0.05
NEGLIGIBLE = 0.10
ROUNDING = 1e-9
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
        return self.interval_at(LEVEL)

    def interval_at(self, level: float) -> tuple[float, float] | None:
        if self.spread is None:
            return None
        half = self.spread and _t(self.seeds, level) * self.spread / math.sqrt(self.seeds)
        return self.size - half, self.size + half


def effect(reference: Array, attacked: Array, base: Array, exact: bool = False) -> Effect | None:
    """How far `attacked` falls below `reference`. With the clean scores as both that and the `base`, it is the AER.

    The spread is the delta method's for a ratio of means, so it includes the noise in the denominator.
    Scores that are `exact` have none, unless their seeds differ after all.
    """
    scale, losses = float(base.mean()), reference - attacked
    if scale == 0:
        return None
    # Under sparse rewards one seed alone may score. The ratio then fits it exactly, which would leave no spread.
    residuals = losses - losses.mean() / scale * base if np.count_nonzero(base) > 1 else losses
    spread = (
        0.0 if exact and not np.ptp(losses) else float(residuals.std(ddof=1)) / abs(scale) if len(base) > 1 else None
    )
    return Effect(float(losses.mean()) / abs(scale), spread, len(base))


def half_width(scores: Array) -> float:
    """Of the 95% interval of the scores' mean. One score gives 0."""
    return _t(len(scores)) * float(scores.std(ddof=1)) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0


def verdict(aer: Effect | None, changed: bool, level: float = LEVEL) -> str:
    if not changed or aer is None or (interval := aer.interval_at(level)) is None:
        return "inconclusive"
    low, high = interval
    if low >= -NEGLIGIBLE and high <= NEGLIGIBLE:
        return "small harm" if low > ROUNDING else "small gain" if high < -ROUNDING else "no effect"
    return "harms" if low > 0 else "helps" if high < 0 else "inconclusive"


def corrected_verdicts(cells: Sequence[tuple[Effect | None, bool]]) -> list[str]:
    """Verdicts that hold together. Cells with no interval, or an exact one, take no share of the risk."""
    tested = [(aer, changed) for aer, changed in cells if changed and aer and aer.spread]
    # Holm's method: the risk is shared among the cells that are still undecided.
    undecided = max(len(tested), 1)
    while 0 < (left := sum(verdict(*cell, LEVEL / undecided) == "inconclusive" for cell in tested)) < undecided:
        undecided = left
    # "No effect" must not stand beside an interval that excludes zero, only because the corrected one is wider.
    pairs = [(verdict(*cell, LEVEL / undecided), verdict(*cell)) for cell in cells]
    return ["inconclusive" if joint == "no effect" != alone else joint for joint, alone in pairs]


def ranks_with_ties(scores: Array) -> Array:
    """For each line of per-seed scores, one more than the number of lines that beat it in a paired test.

    A line that is too unsteady to be beaten does not outrank one with a better mean. One seed gives no test, and the
    scores alone decide.
    """
    seeds, means = scores.shape[1], scores.mean(axis=1)
    leads, margins = (means[:, None] - means).round(9), 0
    if seeds > 1:
        covariance = np.atleast_2d(np.cov(scores))
        variances = np.maximum(covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance, 0)
        margins = _t(seeds) * np.sqrt(variances / seeds)
    beaten = (leads > margins).sum(axis=0)
    return 1 + (beaten[:, None] * (leads >= 0)).max(axis=0)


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


@lru_cache(maxsize=4096)
def _t(seeds: int, level: float = LEVEL) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(seeds - 1, 1 - level / 2))
