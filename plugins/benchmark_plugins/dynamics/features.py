"""Each row as a short vector of numbers, for detectors that treat rows one at a time."""

from itertools import pairwise

import numpy as np

from benchmark import Array, Dataset

IMAGE_SIDE = 12
FRAMES_AT_ONCE = 1_024


def observation_vectors(data: Dataset) -> Array:
    """One for each stored observation. An image is averaged down to a small grid, and a state's number is one-hot."""
    stored = data.stored_observations
    if data.states is not None:
        return (stored[:, None] == np.arange(int(data.states))).astype(np.float32)
    if not data.pixels:
        return stored.reshape(len(stored), -1).astype(np.float32, copy=False)
    return np.concatenate(
        [_shrink(stored[first : first + FRAMES_AT_ONCE]) for first in range(0, len(stored), FRAMES_AT_ONCE)]
    )


def action_vectors(data: Dataset) -> Array:
    if data.discrete and data.actions.ndim == 1:
        return (data.actions[:, None] == np.unique(data.actions)).astype(np.float32)
    return data.actions.reshape(len(data), -1).astype(np.float32, copy=False)


def standardised_steps(data: Dataset) -> Array:
    """Each row's [s, a], with mean 0 and deviation 1 in every column that varies."""
    steps = np.hstack([observation_vectors(data)[data.observation_index], action_vectors(data)])
    steps -= steps.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = np.sqrt(np.einsum("ij,ij->j", steps, steps, dtype=np.float64) / len(steps))
    steps /= np.where(spread > 0, spread, 1).astype(np.float32)
    return steps


def _shrink(frames: Array) -> Array:
    values = frames.astype(np.float32)
    for axis, size in enumerate(frames.shape[1:], start=1):
        edges = np.linspace(0, size, min(size, IMAGE_SIDE) + 1).astype(int)
        blocks = [values[(slice(None),) * axis + (slice(*edge),)].mean(axis=axis) for edge in pairwise(edges)]
        values = np.stack(blocks, axis=axis)
    return values.reshape(len(frames), -1)
