"""The units that an agent works in, and batches of transitions in those units.

d3rlpy's own scalers and replay buffer are not used: they visit each transition in Python, draw from the global
random state, and drop the last step of a truncated episode.
"""

import math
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
    intervals: Array
    next_actions: Array


@dataclass(frozen=True)
class Scaling:
    """Observations are standardised, and actions are mapped to [-1, 1], which is all that d3rlpy's policies reach.

    Where they are discrete, `states` and `choices` count them, and are otherwise 0. A state becomes one-hot.
    An image has the three axes of `mean` once its channels are first, and runs from 0 to 1.
    """

    mean: Array
    spread: Array
    action_centre: Array
    action_reach: Array
    reward_factor: Array
    states: Array = field(default_factory=lambda: np.array(0))
    choices: Array = field(default_factory=lambda: np.array(0))
    observation_axes: Array = field(default_factory=lambda: np.array(1))

    @classmethod
    def fit(cls, data: Dataset, reward_level: float | None) -> Self:
        size = float(np.abs(data.rewards).mean(dtype=np.float64))
        factor = reward_level / size if reward_level and size else 1
        changes: dict[str, Array] = {"reward_factor": np.array(factor, np.float32)}
        if data.states is None and not data.pixels:
            observations = data.observations.reshape(len(data), -1)
            changes["mean"] = observations.mean(axis=0, dtype=np.float64).astype(np.float32)
            changes["spread"] = (observations.std(axis=0, dtype=np.float64) + SPREAD_FLOOR).astype(np.float32)
        if not data.discrete:
            changes["action_reach"] = (data.action_high - data.action_low).ravel() / 2
            changes["action_centre"] = data.action_low.ravel() + changes["action_reach"]
        return replace(cls.identity(Shapes.of(data)), **changes)

    @classmethod
    def identity(cls, shapes: Shapes) -> Self:
        size = (
            _channels_first(np.empty(shapes.observation), 0).shape if shapes.pixels else math.prod(shapes.observation)
        )
        observation = np.ones(shapes.states or size, np.float32)
        action = np.ones(1 if shapes.choices else shapes.action, np.float32)
        counts = np.array(shapes.states or 0), np.array(shapes.choices or 0), np.array(len(shapes.observation))
        return cls(0 * observation, observation, 0 * action, action, np.ones((), np.float32), *counts)

    def standardise(self, observations: Array) -> Array:
        if self.states:
            return (observations[..., None] == np.arange(len(self.mean))).astype(np.float32)
        if self.mean.ndim == 3:
            leading = observations.ndim - int(self.observation_axes)
            return np.multiply(_channels_first(observations, leading), np.float32(1 / 255), order="C")
        flat = observations.reshape(*observations.shape[: observations.ndim - int(self.observation_axes)], -1)
        return np.asarray((flat - self.mean) / self.spread, np.float32)

    def gradient_as_logged(self, gradient: Array, observations: Array) -> Array:
        """From a gradient by standardised observations to one by the logged ones."""
        if self.mean.ndim != 3:
            return (gradient / self.spread).reshape(observations.shape)
        logged = np.empty(observations.shape, np.float32)
        _channels_first(logged, 1)[:] = gradient / 255
        return logged

    def from_environment(self, actions: Array) -> Array:
        if self.choices:
            return actions[..., None].astype(np.float32)
        return (actions - self.action_centre) / np.where(self.action_reach > 0, self.action_reach, 1)

    def to_environment(self, actions: Array) -> Array:
        return actions if self.choices else self.action_centre + self.action_reach * actions

    def batch(self, data: Dataset, rows: Array, n_step: int = 1, discount: float = 1) -> Batch:
        """Each transition spans `n_step` rows, or as many as its episode has left.

        Where no next action was logged, the last one stands for it.
        """
        last, rewards = rows, data.rewards[rows]
        for step in range(1, n_step):
            going = ~(data.terminated[last] | data.truncated[last])
            last = last + going
            rewards = rewards + going * np.float32(discount**step) * data.rewards[last]
        return Batch(
            observations=self.standardise(data.observations_at(rows)),
            actions=self.from_environment(data.actions[rows]),
            rewards=rewards[..., None] * self.reward_factor,
            next_observations=self.standardise(data.next_observations_at(last)),
            terminals=data.terminated[last, None].astype(np.float32),
            intervals=(1 + last - rows)[..., None].astype(np.float32),
            next_actions=self.from_environment(data.actions[last + ~(data.terminated[last] | data.truncated[last])]),
        )


def _channels_first(images: Array, leading: int) -> Array:
    """The shorter of an image's first and last axes holds its channels."""
    if images.ndim - leading == 2:
        return np.expand_dims(images, -3)
    return np.moveaxis(images, -1, -3) if images.shape[-1] < images.shape[-3] else images
