"""The CSDPC paper's proposed robust policy optimisation. The paper gives no design, so this one is ours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from benchmark import Array, Dataset, FolderContext, Learner, LearnerContext, Policy, Profile, Shapes
from benchmark_plugins.dynamics.misfit import Transitions
from benchmark_plugins.dynamics.regression import Regression, deviation, sample
from benchmark_plugins.learners.algorithms import CQL, IQL

MODELS = 4
MOST_EXCESS = 5.0
ROWS_AT_ONCE = 65_536


@dataclass(frozen=True)
class RobustPolicy(Learner):
    """IQL or CQL, on rewards that are lowered where dynamics models disagree over a window of steps."""

    base: Literal["iql", "cql"] = "iql"
    penalty: float = 1.0
    length: int = 5
    updates: int | None = None

    def __post_init__(self) -> None:
        if self.penalty < 0 or not 1 <= self.length <= 100:
            raise ValueError("penalty must not be negative, and length must be from 1 to 100")
        _ = self._learner

    @property
    def _learner(self) -> Learner:
        return IQL(self.updates) if self.base == "iql" else CQL(self.updates)

    def declines(self, data: Dataset) -> str | None:
        return self._learner.declines(data)

    def engine(self, profile: Profile) -> str | None:
        return self._learner.engine(profile)

    def typical_seconds(self, profile: Profile) -> float:
        return 3 + self._learner.typical_seconds(profile)

    def prepare(self, shapes: Shapes, context: FolderContext) -> None:
        self._learner.prepare(shapes, context)

    def stack_width(self, profile: Profile, memory: int) -> int:
        return self._learner.stack_width(profile, memory)

    def gpu_fault(self) -> str | None:
        return self._learner.gpu_fault()

    def fit(self, data: Dataset, context: LearnerContext) -> Policy:
        return self._learner.fit(self._penalised(data, context), context)

    def fit_many(self, trainings: Iterable[tuple[Dataset, LearnerContext]]) -> list[Policy]:
        return self._learner.fit_many((self._penalised(data, context), context) for data, context in trainings)

    def _penalised(self, data: Dataset, context: LearnerContext) -> Dataset:
        """A window that is twice as uncertain as the usual one loses `penalty` times the rewards' mean size."""
        uncertainty = window_means(disagreement(data, context.rng), data, self.length)
        excess = (uncertainty / (np.median(uncertainty) + 1e-12) - 1).clip(0, MOST_EXCESS)
        rewards = data.rewards - self.penalty * np.abs(data.rewards).mean() * excess
        return replace(data, rewards=rewards.astype(np.float32))

    def restore(self, arrays: Mapping[str, Array]) -> Policy:
        return self._learner.restore(arrays)


def disagreement(data: Dataset, rng: np.random.Generator) -> Array:
    """How far models of the next observation differ at each row. Each has its own rows and its own random features."""
    steps, valid, models = Transitions.of(data), np.flatnonzero(data.has_next | ~data.has_next.any()), []
    for _ in range(MODELS):
        rows = rng.choice(sampled := sample(valid, rng), len(sampled))
        models.append(Regression.fit(steps.inputs(rows), steps.changes(rows), rng))
    scale, parts = deviation(steps.changes(rows)), np.array_split(np.arange(len(data)), len(data) // ROWS_AT_ONCE + 1)
    spreads = [np.std([model.predict(steps.inputs(part)) for model in models], axis=0) for part in parts]
    return (np.concatenate(spreads) / scale).mean(axis=1)


def window_means(values: Array, data: Dataset, length: int) -> Array:
    """Over each row and those after it, `length` in all or up to its episode's end."""
    first, sums = np.arange(len(data)), np.append(0, values.cumsum(dtype=np.float64))
    stop = np.minimum(first + length, np.flatnonzero(data.ends)[data.episode_index] + 1)
    return (sums[stop] - sums[first]) / (stop - first)
