"""Learners that only imitate."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from benchmark_plugins.learners.adapter import D3rlpyLearner
from benchmark_plugins.learners.algorithms.bases import large, small


@dataclass(frozen=True)
class BC(D3rlpyLearner):
    """Behaviour cloning: regress on the logged actions."""

    learning_rate: float | None = None
    _: KW_ONLY
    policy_type: Literal["deterministic", "stochastic"] | None = None
    beta: float | None = None

    quick = small("BC", learning_rate=3e-3)
    paper = large("BC", 100, [256, 256], learning_rate=1e-3)
    discrete = small("DiscreteBC", learning_rate=3e-3, beta=0)  # the penalty would flatten the fitted distribution
    continuous_only, discrete_only = ("policy_type",), ("beta",)
    seconds_an_update = 2e-4, 1e-3


@dataclass(frozen=True, kw_only=True)
class TopBC(BC):
    """Behaviour cloning on the tenth of the episodes with the highest returns."""

    best_share: float = 0.1
