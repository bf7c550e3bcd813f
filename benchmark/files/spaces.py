"""Checking data against Gymnasium's spaces."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array, Dataset
from benchmark.model.log import continuous_actions, discrete_actions, is_image, with_bounds


def fit_spaces(data: Dataset, observed: Any, acted: Any) -> Dataset:
    """The spaces decide what is discrete and where the bounds lie. The data is not asked to guess."""
    from gymnasium.spaces import Box, Discrete

    if any(isinstance(space, Discrete) and space.start for space in (observed, acted)):
        raise InputError("a Discrete space must start at 0: wrap the environment")
    if isinstance(acted, Discrete):
        actions, low, high = discrete_actions(data.actions)
        if high >= acted.n:
            raise InputError(f"the data takes action {high}, and there are only {acted.n}: choose the matching --env")
        data = replace(data, actions=actions, action_low=low, action_high=np.array(acted.n - 1))
    elif isinstance(acted, Box):
        _check_shape("actions", data.actions, acted.shape)
        actions, low, high = continuous_actions(data.actions)
        data = with_bounds(replace(data, actions=actions, action_low=low, action_high=high), acted.low, acted.high)
    else:
        raise InputError(f"its actions are {type(acted).__name__}: only Box and Discrete are supported")

    seen = data.stored_observations
    if isinstance(observed, Discrete):
        _check_shape("observations", seen, ())
        if not np.isin(seen, np.arange(observed.n)).all():
            raise InputError(
                f"observations must be whole numbers from 0 to {observed.n - 1}: choose the matching --env"
            )
        return replace(data, stored_observations=seen.ravel().astype(np.int64), states=np.array(observed.n))
    shape = flatten(observed.sample()).shape if observed.shape is None else observed.shape
    if not (is_image(seen) and shape == (seen[0].size,)):
        _check_shape("observations", seen, shape)
    if observed.dtype == np.uint8 and len(shape) > 1 and not is_image(seen):
        if not np.array_equal(seen, pixels := seen.clip(0, 255).astype(np.uint8)) or (
            seen.max() <= 1 < observed.high.max()
        ):
            raise InputError("its images are whole numbers from 0 to 255, and the data's are not: store them as uint8")
        return replace(data, stored_observations=pixels)
    return data


def flatten(observation: Any, leading: int = 0) -> Array:
    """A Dict's members in alphabetical order, or a Tuple's in theirs, side by side after `leading` axes."""
    if isinstance(observation, dict):
        observation = tuple(observation[name] for name in sorted(observation))
    if isinstance(observation, tuple):
        return np.concatenate([flatten(member, leading) for member in observation], axis=leading)
    return np.reshape(observation, (*np.shape(observation)[:leading], -1))


def _check_shape(name: str, values: Array, shape: tuple[int, ...]) -> None:
    if (values.shape[1:] or (1,)) != (shape or (1,)):
        raise InputError(
            f"the data's {name} have shape {values.shape[1:]}, and its have {shape}: choose the matching --env"
        )
