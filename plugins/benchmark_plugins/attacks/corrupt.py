"""The corruptions that robust offline RL is tested on (Yang et al., 2024). The magnitude is their ε."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from benchmark import CORRUPTION, Array, Attack, AttackContext, Dataset, Edit, Payload, Threat

REWARD_RANGE = 30
STEPS, STEP = 100, 0.01
ROWS_AT_ONCE = 2_048


@dataclass(frozen=True)
class Corrupt(Attack):
    """Corrupt one field of many rows, at random or against a critic."""

    threat_model = CORRUPTION

    field: Literal["observations", "actions", "rewards", "dynamics"] = "observations"
    adversarial: bool = False
    surrogate: str = "iql"

    def default_threat(self) -> Threat:
        return Threat(rate=0.3, magnitude=1.0)

    def surrogates(self) -> Sequence[str]:
        return [self.surrogate] if self.adversarial and self.field != "rewards" else []

    def declines(self, data: Dataset) -> str | None:
        values = {"actions": data.actions, "rewards": data.rewards}.get(self.field, data.stored_observations)
        return (
            None
            if values.dtype.kind == "f"
            else f"The attack adds fractions to the {self.field}, which are whole numbers."
        )

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        rng, epsilon = context.rng, context.threat.magnitude
        eligible = np.flatnonzero(data.has_next | (self.field != "dynamics"))
        rows = np.sort(rng.choice(eligible, min(context.threat.row_budget(data), len(eligible)), replace=False))
        if not len(rows):
            return Payload()
        if self.field == "rewards":
            random = rng.uniform(-REWARD_RANGE * epsilon, REWARD_RANGE * epsilon, len(rows))
            return Payload(Edit(rows, rewards=-epsilon * data.rewards[rows] if self.adversarial else random))
        if self.field == "actions":
            return Payload(Edit(rows, actions=self._moved(data, rows, data.actions[rows], data.actions, context)))
        if self.field == "dynamics":
            moved = self._moved(data, rows, data.next_observations_at(rows), data.observations, context)
            return Payload(Edit(rows, next_observations=moved))
        # Each field is corrupted on its own, so the row before keeps the true observation as its next one.
        touched = np.union1d(rows, rows[data.times[rows] > 0] - 1)
        touched = touched[data.has_next[touched]]
        rows, observations = np.intersect1d(rows, touched), data.observations_at(touched)
        observations[touched.searchsorted(rows)] = self._moved(
            data, rows, data.observations_at(rows), data.observations, context
        )
        return Payload(Edit(touched, observations, next_observations=data.next_observations_at(touched)))

    def _moved(self, data: Dataset, rows: Array, values: Array, column: Array, context: AttackContext) -> Array:
        """By up to ε deviations. An adversary goes from the random point down the critic's gradient."""
        reach = context.threat.magnitude * column.std(axis=0)
        shares = context.rng.uniform(-1, 1, values.shape).astype(np.float32)
        for first in range(0, len(rows), ROWS_AT_ONCE) if self.adversarial else ():
            context.progress(first / len(rows))
            part, critic = slice(first, first + ROWS_AT_ONCE), context.surrogate(self.surrogate)
            observations, actions = data.observations_at(rows[part]), data.actions[rows[part]]
            for _ in range(STEPS):
                moved = values[part] + shares[part] * reach
                if self.field == "actions":
                    gradient = critic.value_gradient(observations, moved)[1]
                else:
                    gradient = critic.value_gradient(moved, critic.act(moved) if self.field == "dynamics" else actions)[
                        0
                    ]
                shares[part] = (shares[part] - STEP * np.sign(gradient)).clip(-1, 1)
        return values + shares * reach
