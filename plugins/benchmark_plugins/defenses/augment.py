"""The CSDPC paper's proposed coverage-aware augmentation. The paper gives no design, so this one is ours."""

from dataclasses import dataclass, replace

import numpy as np

from benchmark import Context, Dataset, Edit, Sanitizer
from benchmark_plugins.dynamics.misfit import Transitions
from benchmark_plugins.dynamics.regression import Regression, deviation, sample
from benchmark_plugins.patterns.patterns import Patterns, window_starts
from benchmark_plugins.patterns.units import Units

LENGTH, CLUSTERS = 5, 8


@dataclass(frozen=True)
class CoverageAugment(Sanitizer):
    """Add short episodes that a dynamics model generates around the windows with the rarest patterns.

    `share` is how many rows to add, and `jitter` how far from a logged state each starts, in deviations.
    """

    share: float = 0.1
    jitter: float = 0.05

    def __post_init__(self) -> None:
        if not (0 <= self.share <= 1 and 0 <= self.jitter <= 1):
            raise ValueError("share and jitter must be from 0 to 1")

    def declines(self, data: Dataset) -> str | None:
        vectors = data.stored_observations.dtype.kind == "f" and data.stored_observations.ndim == 2
        return None if vectors else "The defense generates observations, which must be vectors."

    def sanitize(self, data: Dataset, context: Context) -> Edit:
        rng, starts, count = context.rng, window_starts(data, LENGTH), int(self.share * len(data)) // LENGTH
        starts = starts[data.has_next[starts + LENGTH - 1]]
        if not count or not len(starts):
            return Edit()
        units = Units.fit(data, CLUSTERS, rng)
        patterns = Patterns(units.of_dataset(data), starts, LENGTH, CLUSTERS, dedup=True)
        rarity = 1 / patterns.frequency(patterns.codes)  # every pattern is then as likely as any other
        rows = np.add.outer(rng.choice(starts, count, p=rarity / rarity.sum()), np.arange(LENGTH))

        steps, fitted = Transitions.of(data), sample(np.flatnonzero(data.has_next), rng)
        outcomes = np.column_stack([steps.changes(fitted), data.rewards[fitted]])
        model = Regression.fit(steps.inputs(fitted), outcomes, rng)
        # The model predicts only how a generated step differs from the logged one, so most of its error cancels.
        first = data.observations_at(rows[:, 0])
        offset = self.jitter * deviation(steps.inputs(fitted))[: first.shape[1]] * rng.normal(size=first.shape)
        observations, rewards = [first + offset], []
        for step in rows.T:
            logged = steps.inputs(step)
            moved = logged + np.pad(offset, ((0, 0), (0, steps.actions.shape[1]))).astype(np.float32)
            difference = model.predict(moved) - model.predict(logged)
            offset = offset + difference[:, :-1]
            observations.append(data.next_observations_at(step) + offset)
            rewards.append(data.rewards[step] + difference[:, -1])
        index = np.arange(rows.size) + np.arange(rows.size) // LENGTH
        generated = replace(
            data,
            stored_observations=np.stack(observations, axis=1).reshape(-1, first.shape[1]).astype(np.float32),
            observation_index=index,
            next_index=index + 1,
            actions=data.actions[rows.ravel()],
            rewards=np.transpose(rewards).ravel(),
            terminated=(ended := data.terminated[rows.ravel()]),
            truncated=(np.arange(rows.size) % LENGTH == LENGTH - 1) & ~ended,
        )
        return Edit(appended=generated)
