from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import benchmark


class NearestPolicy(benchmark.Policy):
    def __init__(self, observations: benchmark.Array, actions: benchmark.Array, spread: benchmark.Array) -> None:
        self.observations, self.actions, self.spread = observations, actions, spread

    def act(self, observations: benchmark.Array) -> benchmark.Array:
        scaled = observations.reshape(len(observations), -1) / self.spread
        distances = (self.observations**2).sum(axis=1) - 2 * scaled @ self.observations.T
        return self.actions[distances.argmin(axis=1)]

    def arrays(self) -> Mapping[str, benchmark.Array]:
        return vars(self)


@dataclass(frozen=True)
class Template(benchmark.Learner):
    """Copy the action of the nearest logged observation."""

    remembered: int = 5_000

    def fit(self, data: benchmark.Dataset, context: benchmark.LearnerContext) -> benchmark.Policy:
        rows = (context.rng.random(self.remembered) * len(data)).astype(int)
        observations = data.observations_at(rows).reshape(len(rows), -1).astype(np.float32)
        spread = observations.std(axis=0) + 1e-6
        return NearestPolicy(observations / spread, data.actions[rows], spread)

    def restore(self, arrays: Mapping[str, benchmark.Array]) -> benchmark.Policy:
        return NearestPolicy(**arrays)


@benchmark.hookimpl
def benchmark_learners() -> dict[str, benchmark.Learner]:
    return {"template": Template()}
