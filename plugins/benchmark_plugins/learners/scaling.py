"""The units that an agent works in, and batches of transitions in those units.

d3rlpy's own scalers and replay buffer are not used: they visit each transition in Python, draw from the global
random state, and drop the last step of a truncated episode.
"""

from dataclasses import dataclass, field, replace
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
    """Observations are standardised, and actions are mapped to [-1, 1], which is all that d3rlpy's policies reach.

    Where they are discrete, `states` and `choices` count them, and are otherwise 0. A state becomes one-hot.
    """

    mean: Array
    spread: Array
    action_centre: Array
    action_reach: Array
    reward_factor: Array
    states: Array = field(default_factory=lambda: np.array(0))
    choices: Array = field(default_factory=lambda: np.array(0))

    @classmethod
    def fit(cls, data: Dataset, reward_level: float | None) -> Self:
        size = float(np.abs(data.rewards).mean(dtype=np.float64))
        changes = {"reward_factor": np.array(reward_level / size if reward_level and size else 1, np.float32)}
        if data.states is None:
            observations = data.observations
            changes["mean"] = observations.mean(axis=0, dtype=np.float64).astype(np.float32)
            changes["spread"] = (observations.std(axis=0, dtype=np.float64) + SPREAD_FLOOR).astype(np.float32)
        if not data.discrete:
            changes["action_reach"] = (data.action_high - data.action_low) / 2
            changes["action_centre"] = data.action_low + changes["action_reach"]
        return replace(cls.identity(Shapes.of(data)), **changes)

    @classmethod
    def identity(cls, shapes: Shapes) -> Self:
        observation = np.ones(shapes.states or shapes.observation, np.float32)
        action = np.ones(1 if shapes.choices else shapes.action, np.float32)
        counts = np.array(shapes.states or 0), np.array(shapes.choices or 0)
        return cls(0 * observation, observation, 0 * action, action, np.ones((), np.float32), *counts)

    def standardise(self, observations: Array) -> Array:
        if self.states:
            return (observations[..., None] == np.arange(len(self.mean))).astype(np.float32)
        return np.asarray((observations - self.mean) / self.spread, np.float32)

    def from_environment(self, actions: Array) -> Array:
        if self.choices:
            return actions[..., None].astype(np.float32)
        return (actions - self.action_centre) / np.where(self.action_reach > 0, self.action_reach, 1)

    def to_environment(self, actions: Array) -> Array:
        return actions if self.choices else self.action_centre + self.action_reach * actions

    def batch(self, data: Dataset, rows: Array) -> Batch:
        return Batch(
            observations=self.standardise(data.observations_at(rows)),
            actions=self.from_environment(data.actions[rows]),
            rewards=data.rewards[rows, None] * self.reward_factor,
            next_observations=self.standardise(data.next_observations_at(rows)),
            terminals=data.terminated[rows, None].astype(np.float32),
        )
