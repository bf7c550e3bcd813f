"""Our own attacks inside CSDPC's budget: the strongest that we found, and one that stays under a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from benchmark import Array, Attack, AttackContext, Dataset, Edit, Findings, Payload
from benchmark_plugins.box import declines_states, move
from benchmark_plugins.dynamics.misfit import THRESHOLD, Misfit

PATH_LENGTH = 2.5  # in radii: enough steps to cross the box
VALUES_AT_ONCE = 2**18
MARGIN, SHRINK, ROUNDS = 0.7, 0.75, 20


@dataclass(frozen=True)
class MaxLoss(Attack):
    """Move each chosen state to where a surrogate most disagrees with its action.

    Where most episodes end in a fall, an error anywhere costs, and the `rows` are random. Otherwise poison that is
    spread thinly is outvoted, so it all goes to the start: every episode must pass there, and the data is thin.
    """

    rows: Literal["auto", "start", "random"] = "auto"
    steps: int = 20
    surrogate: str = "bc"

    def __post_init__(self) -> None:
        if not 1 <= self.steps <= 1_000:
            raise ValueError("steps must be from 1 to 1,000")

    def surrogates(self) -> Sequence[str]:
        return [self.surrogate]

    def declines(self, data: Dataset) -> str | None:
        return "The attack follows the gradient of continuous actions." if data.discrete else declines_states(data)

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        at_start = self.rows == "start" or (self.rows == "auto" and data.terminated.sum() <= data.truncated.sum())
        order = context.rng.random(len(data)) + data.times * at_start
        if not len(rows := np.sort(order.argsort()[: context.threat.row_budget(data)])):
            return Payload(findings=Findings(note="The budget is less than one row: raise the rate."))
        return Payload(Edit(rows, *move(data, rows, self.shares(data, rows, context), context.threat)))

    def shares(self, data: Dataset, rows: Array, context: AttackContext) -> Array:
        """Of the bound, for each value of the rows' observations and actions."""
        return self.ascend(data, rows, context, np.array(np.inf))

    def ascend(self, data: Dataset, rows: Array, context: AttackContext, tolerance: Array) -> Array:
        """Signed-gradient steps on the cloning loss, moving no column by more than its `tolerance`."""
        surrogate, found = context.surrogate(self.surrogate), []
        for part in np.array_split(rows, len(rows) * data.stored_observations[0].size // VALUES_AT_ONCE + 1):
            observations, actions = data.observations_at(part), data.actions[part]
            radius = context.threat.radius(observations).astype(np.float32)
            reach = np.minimum(radius, tolerance, dtype=np.float32)
            shares = context.rng.uniform(-0.1, 0.1, observations.shape).astype(np.float32)
            for _ in range(self.steps):
                moved = observations + shares * reach
                gradient = surrogate.action_gradient(moved, surrogate.act(moved) - actions)
                shares = (shares + PATH_LENGTH / self.steps * np.sign(gradient)).clip(-1, 1)
            away = np.sign(actions - surrogate.act(observations + shares * reach))
            found.append(np.hstack([(shares * reach / np.maximum(radius, 1e-30)).reshape(len(part), -1), away]))
            context.progress(len(found) * len(part) / len(rows))
        return np.concatenate(found)


@dataclass(frozen=True)
class Evasive(MaxLoss):
    """max-loss, held under the threshold of the consistency detector, which the attacker runs on its own data."""

    def declines(self, data: Dataset) -> str | None:
        return (
            "The attack models the dynamics of vectors."
            if data.stored_observations.ndim != 2
            else super().declines(data)
        )

    def shares(self, data: Dataset, rows: Array, context: AttackContext) -> Array:
        """Move each column as far as the detector tolerates it, then pull back the rows that still show."""
        if not data.has_next.any():
            return super().shares(data, rows, context)
        detector, limit = Misfit.fit(data, context.rng), MARGIN * THRESHOLD
        tolerance = np.full(data.stored_observations.shape[1], np.inf)
        tolerance[detector.columns] = 2 * limit / np.linalg.norm(detector.dynamics.whitening, axis=1)
        shares = self.ascend(data, rows, context, tolerance)
        for _ in range(ROUNDS):
            scores = detector.score(Edit(rows, *move(data, rows, shares, context.threat)).apply(data)).combined(
                THRESHOLD
            )
            if not (showing := np.maximum(scores[rows], scores[rows - 1] * (data.times[rows] > 0)) > limit).any():
                break
            shares[showing] *= SHRINK
        return shares
