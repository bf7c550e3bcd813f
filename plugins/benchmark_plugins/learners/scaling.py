"""The units that an agent works in, and batches of transitions in those units.

d3rlpy's own scalers and replay buffer are not used: they visit each transition in Python, draw from the global
random state, and drop the last step of a truncated episode.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from benchmark import Array, Dataset, Shapes

SPREAD_FLOOR = 1e-3  # keeps a constant column finite


class Batch(NamedTuple):
    observations: Array
    actions: Array
    rewards: Array
    next_observations: Array
    terminals: Array


@dataclass(frozen=True)
class Scaling:
    """Observations are standardised, and actions are mapped to [-1, 1], which is all that d3rlpy's policies reach."""

    mean: Array
    spread: Array
    action_centre: Array
    action_reach: Array
    reward_factor: Array

    @classmethod
    def fit(cls, data: Dataset, reward_level: float | None) -> Self:
        observations, size = data.observations, float(np.abs(data.rewards).mean(dtype=np.float64))
        reach = (data.action_high - data.action_low) / 2
        return cls(
            mean=observations.mean(axis=0, dtype=np.float64).astype(np.float32),
            spread=(observations.std(axis=0, dtype=np.float64) + SPREAD_FLOOR).astype(np.float32),
            action_centre=data.action_low + reach,
            action_reach=reach,
            reward_factor=np.array(reward_level / size if reward_level and size else 1, np.float32),
        )

    @classmethod
    def identity(cls, shapes: Shapes) -> Self:
        observation, action = np.ones(shapes.observation, np.float32), np.ones(shapes.action, np.float32)
        return cls(0 * observation, observation, 0 * action, action, np.ones((), np.float32))

    def standardise(self, observations: Array) -> Array:
        return np.asarray((observations - self.mean) / self.spread, np.float32)

    def to_environment(self, actions: Array) -> Array:
        return self.action_centre + self.action_reach * actions

    def batch(self, data: Dataset, rows: Array) -> Batch:
        return Batch(
            observations=self.standardise(data.observations_at(rows)),
            actions=(data.actions[rows] - self.action_centre) / np.where(self.action_reach > 0, self.action_reach, 1),
            rewards=data.rewards[rows, None] * self.reward_factor,
            next_observations=self.standardise(data.next_observations_at(rows)),
            terminals=data.terminated[rows, None].astype(np.float32),
        )
