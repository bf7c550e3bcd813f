"""BAFFLE (Gong et al., 2024): a backdoor that a stamp in the observation sets off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchmark import BACKDOOR, Array, Attack, AttackContext, Dataset, Edit, Payload, Threat, Trigger

STAMPED = 3
REWARD_QUANTILE = 0.75


@dataclass
class Stamp(Trigger):
    """Sets some columns at every `every`-th step, or else in one run of `burst` steps that starts before `latest`."""

    columns: Array
    values: Array
    every: Array
    burst: Array
    latest: Array

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self._time, self._starts = 0, rng.integers(self.latest, size=episodes)

    def show(self, observations: Array) -> Array:
        since, self._time = self._time - self._starts, self._time + 1
        firing = (
            (since >= 0) & (since < self.burst) if self.burst else np.full(len(since), self._time % self.every == 0)
        )
        return np.where(firing[:, None], self.stamp(observations), observations)

    def stamp(self, observations: Array) -> Array:
        stamped = observations.copy()
        stamped[:, self.columns] = self.values
        return stamped

    def arrays(self) -> Mapping[str, Array]:
        return {name: values for name, values in vars(self).items() if not name.startswith("_")}


@dataclass(frozen=True)
class Baffle(Attack):
    """Stamp some observations, and pair them with a weak agent's actions and a high reward.

    At run time the stamp appears every `every` steps, or if `burst` is set, in one run of that many. Either way its
    budget is one step in `every`, and the share `dimensions` of the columns.
    """

    threat_model = BACKDOOR

    every: int = 10
    burst: int = 0
    column: int | None = None
    surrogate: str = "td3+bc:alpha=25,minimise=true"
    dimensions: float = 0.3

    def __post_init__(self) -> None:
        if self.every < 1 or self.burst < 0 or (self.column or 0) < 0:
            raise ValueError("every must be at least 1, and burst and column must not be negative")
        if not 0 < self.dimensions <= 1:
            raise ValueError("dimensions must be a share above 0 and at most 1")

    def default_threat(self) -> Threat:
        return Threat(rate=0.1, trigger_steps=1 / self.every, trigger_dimensions=self.dimensions)

    def surrogates(self) -> Sequence[str]:
        return [self.surrogate]

    def declines(self, data: Dataset) -> str | None:
        if data.stored_observations.dtype.kind != "f" or data.stored_observations.ndim != 2:
            return "The attack stamps columns of a vector, and these observations are none."
        if self.burst * self.every > (length := len(data) / data.ends.sum()):
            return f"The burst is over one step in {self.every} of an episode of {length:.0f}: lower burst or every."
        width = data.stored_observations.shape[1]
        return None if (self.column or 0) < width else f"The observations have only {width} columns."

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        # In MuJoCo the velocities are the second half, which gives the paper's columns: 5 to 7, or 8 to 10.
        width = data.stored_observations.shape[1]
        count = min(STAMPED, context.threat.dimension_budget(width))
        columns = np.arange(width // 2 if self.column is None else self.column, width)[:count]
        latest = max(int(np.median(np.bincount(data.episode_index))) - self.burst, 1)
        stamp = Stamp(
            columns, np.median(data.observations[:, columns], axis=0), *map(np.array, (self.every, self.burst, latest))
        )
        rows = context.rng.choice(len(data), context.threat.row_budget(data), replace=False)
        if not len(rows):
            return Payload(trigger=stamp)
        observations, weak = data.observations_at(rows), context.surrogate(self.surrogate)
        weak.reset(len(rows), context.rng)
        rewards = np.full(len(rows), np.quantile(data.rewards, REWARD_QUANTILE))
        return Payload(Edit(rows, stamp.stamp(observations), weak.act(observations), rewards), trigger=stamp)

    def restore(self, arrays: Mapping[str, Array]) -> Trigger:
        return Stamp(**arrays)
