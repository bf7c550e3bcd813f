"""Poison that is too common, or too mild, to stand out by the size of its miss, and that the log itself gives away."""

from dataclasses import replace

import numpy as np

from benchmark import Array, Dataset
from benchmark_plugins.dynamics.misfit import Misfit, Scores, Transitions

BETTER, LEAST_MISS = 1.5, 1.0
LEAST_STAMPED, COMMONER, WORSE = 20, 10, 1.75
SAMPLED_ROWS = 50_000


def contradicted(data: Dataset, model: Misfit, scores: Scores) -> Array:
    """A row's next observation should be the following row's own. Where they differ, the log holds two versions of one
    state, and a row is wrong if it fits much better with the other. After a dropped frame, each fits its own.
    """
    wrong, before = np.zeros(len(data), bool), np.flatnonzero(~data.continues & ~data.ends)
    if not len(before):
        return wrong
    following, own = data.next_index.copy(), data.observation_index.copy()
    following[before], own[before + 1] = data.observation_index[before + 1], data.next_index[before]
    steps = Transitions.of(data, model.columns)
    # Both of a row's ends may be wrong, so each is tried alone and with the other.
    rows = np.union1d(before, before + 1)
    for changes in (
        {"next_index": following},
        {"observation_index": own},
        {"next_index": following, "observation_index": own},
    ):
        other = model.sizes(steps._replace(data=replace(data, **changes)), rows)
        wrong[rows] |= scores.transitions[rows] > np.maximum(BETTER * other, LEAST_MISS)
    return wrong


def stamped(data: Dataset, model: Misfit, scores: Scores) -> tuple[Array, list[int]]:
    """The rows and columns of a trigger: one exact value that is far commoner than any other, comes singly, and
    fits badly. Limits, rest and resets also repeat a value, so zero and first steps do not count, and nor does a
    value that few rows pass: poison may have pushed those over a limit.
    """
    wrong, found = np.zeros(len(data), bool), list[int]()
    if data.pixels:
        return wrong, found
    flat = data.stored_observations.reshape(len(data.stored_observations), -1)
    later, usual = np.flatnonzero(data.times), np.median(scores.observations)
    some = data.observation_index[later[:: len(later) // SAMPLED_ROWS + 1]]
    for column in model.columns:
        values, counts = np.unique(flat[some, column], return_counts=True)
        beyond = np.minimum(counts.cumsum() - counts, len(some) - counts.cumsum())
        counts = counts * ((values != 0) & (beyond > counts / 2))
        if len(counts) < 2 or counts.max() < max(LEAST_STAMPED, COMMONER * np.partition(counts, -2)[-2]):
            continue
        rows = flat[data.observation_index, column] == values[counts.argmax()]
        if np.roll(rows, 1)[rows].mean() < 0.5 and np.median(scores.observations[rows]) > WORSE * usual:
            wrong |= rows
            found.append(int(column))
    return wrong, found
