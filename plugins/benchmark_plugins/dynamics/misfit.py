"""How badly each row of a log fits that log's own dynamics and rewards."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from benchmark import Array, Dataset, Detection
from benchmark_plugins.dynamics.features import action_vectors, observation_vectors
from benchmark_plugins.dynamics.regression import Regression, sample

THRESHOLD = 10.0
MOSTLY_STILL = 0.2
PASSES, SET_ASIDE = 3, 5.0
LONE_DISCOUNT, ONE_SIDED_DISCOUNT = 5.0, 2.0
LEAST_UNBROKEN = 0.1
SPIKES = ((2, 1), (2, 1), (10, 10))  # times a neighbour's miss, and times the median one
ROUGH_ROWS, ROUGH_BENDS = 5_000, 64
ROWS_AT_ONCE = 65_536


class Transitions(NamedTuple):
    """A log as vectors. `states` has a line for each stored observation, and `actions` for each row."""

    data: Dataset
    states: Array
    actions: Array

    @classmethod
    def of(cls, data: Dataset, columns: Array | slice = slice(None)) -> Self:
        return cls(data, observation_vectors(data)[:, columns], action_vectors(data))

    def inputs(self, rows: Array) -> Array:
        return np.hstack([self.states[self.data.observation_index[rows]], self.actions[rows]])

    def changes(self, rows: Array) -> Array:
        return self.states[self.data.next_index[rows]] - self.states[self.data.observation_index[rows]]

    def whole(self, rows: Array) -> Array:
        return np.hstack([self.inputs(rows), self.changes(rows)])


class Scores(NamedTuple):
    """In units of the usual miss: of each row's observation, of its transition alone, and of its reward."""

    observations: Array
    transitions: Array
    rewards: Array

    def combined(self, threshold: float) -> Array:
        """A transition or a reward alone also jumps at contacts and goals, so it must be further out to count.

        It does not count at all beside a flagged observation, which explains it.
        """
        flagged = self.observations > threshold
        lone = np.maximum(self.transitions, self.rewards) / LONE_DISCOUNT * ~(flagged | np.append(flagged[1:], False))
        return np.maximum(self.observations, lone)


@dataclass(frozen=True)
class Misfit:
    """`columns` are those of the observation that change at nearly every step. The rest jump, and no model follows."""

    columns: Array
    dynamics: Regression
    rewards: Regression | None

    @classmethod
    def fit(cls, data: Dataset, rng: np.random.Generator) -> Self:
        """Poison inflates the usual miss, and so hides. Each pass therefore sets aside what the last one suspected."""
        rows, steps = sample(np.flatnonzero(data.has_next), rng), Transitions.of(data)
        moving = (steps.changes(rows) == 0).mean(axis=0) < MOSTLY_STILL
        columns = np.flatnonzero(moving | ~moving.any())
        steps = steps._replace(states=steps.states[:, columns])
        broken = ~data.continues & ~data.ends
        if len(unbroken := rows[~(broken | np.roll(broken, 1))[rows]]) >= LEAST_UNBROKEN * len(rows):
            rows = unbroken
        around, trusted = np.unique(np.add.outer(rows, [-1, 0, 1]).clip(0, len(data) - 1)), rows
        for _ in range(PASSES):
            model = cls(columns, Regression.fit(steps.inputs(trusted), steps.changes(trusted), rng), None)
            scores = np.zeros(len(data) + 1)
            scores[around] = model._score(steps, around).observations
            suspicion = np.maximum(scores[rows], scores[rows + 1] * ~data.ends[rows])
            trusted = rows[suspicion <= max(SET_ASIDE, np.median(suspicion))]
        trusted = trusted[~data.terminated[trusted]]  # an ending often pays a prize of its own
        if len(trusted) and (np.unique(data.rewards[trusted], return_counts=True)[1].max() < len(trusted) / 2):
            return replace(model, rewards=_fit_rewards(steps, trusted, rng))
        return model

    def misses(self, steps: Transitions, rows: Array) -> Array:
        return steps.changes(rows) - self.dynamics.predict(steps.inputs(rows))

    def sizes(self, steps: Transitions, rows: Array) -> Array:
        """Of the rows' misses, in usual ones."""
        parts = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
        return np.concatenate([_size(self.misses(steps, part) @ self.dynamics.whitening) for part in parts])

    def score(self, data: Dataset) -> Scores:
        steps, parts = Transitions.of(data, self.columns), []
        for first in range(0, len(data), ROWS_AT_ONCE):
            rows = np.arange(max(first - 1, 0), min(first + ROWS_AT_ONCE, len(data)))
            parts.append(np.array(self._score(steps, rows))[:, first - rows[0] :])
        return Scores(*np.hstack(parts))

    def _score(self, steps: Transitions, rows: Array) -> Scores:
        """A moved observation spoils the step into it and the step out of it, and in opposite directions.

        A contact spoils one of them, and a regime that the model fits badly spoils both alike.
        """
        data, before = steps.data, np.maximum(rows - 1, 0)
        leaves = data.next_index[rows] != data.observation_index[rows]
        entered = (np.diff(rows, prepend=-2) == 1) & ~(data.terminated[before] | data.truncated[before])
        entered &= (steps.states[data.next_index[before]] == steps.states[data.observation_index[rows]]).all(axis=1)
        whitened = self.misses(steps, rows) @ self.dynamics.whitening * leaves[:, None]
        out, turn = _size(whitened), _size(whitened - np.roll(whitened, 1, axis=0))
        into = np.roll(out, 1)
        lone = np.where(entered, into, out)
        observations = np.where(entered & leaves, np.minimum(np.minimum(into, out), turn), lone / ONE_SIDED_DISCOUNT)
        rewards = np.zeros(len(rows), np.float32)
        if self.rewards:
            rewards = _reward_misses(self.rewards, steps, rows) * (leaves & ~data.terminated[rows])
        return Scores(observations, out, rewards)


@dataclass(frozen=True, eq=False)
class Inconsistencies(Detection):
    """What `consistency` found, with the evidence that its report weighs."""

    model: Misfit = field(kw_only=True)
    parts: Scores = field(kw_only=True)
    given_away: Array = field(kw_only=True)
    stamp: list[int] = field(kw_only=True)


def _fit_rewards(steps: Transitions, rows: Array, rng: np.random.Generator) -> Regression:
    """A third of the rewards, if wrong, would set the usual miss. Unlike a regime that is hard to fit, they come
    singly: so the early passes set aside each row that misses by much more than a neighbour, and the last is stricter.
    """
    data, trusted = steps.data, rows
    neighbours = np.add.outer([-1, 0, 1], rows).clip(0, len(data) - 1)
    for spike, least in SPIKES:
        few = trusted[:: len(trusted) // ROUGH_ROWS + 1]
        rough = Regression.fit(steps.whole(few), data.rewards[few, None], rng, ROUGH_BENDS)
        before, own, after = (_reward_misses(rough, steps, each) for each in neighbours)
        trusted = rows[own <= np.maximum(spike * np.minimum(before, after), least * np.median(own))]
    return Regression.fit(steps.whole(trusted), data.rewards[trusted, None], rng)


def _reward_misses(model: Regression, steps: Transitions, rows: Array) -> Array:
    return _size((steps.data.rewards[rows, None] - model.predict(steps.whole(rows))) @ model.whitening)


def _size(whitened: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", whitened, whitened) / whitened.shape[1])
