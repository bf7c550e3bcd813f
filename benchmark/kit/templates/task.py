from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import benchmark


class Rocking(benchmark.Policy):
    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng = rng

    def act(self, observations: benchmark.Array) -> benchmark.Array:
        push = 0.5 * np.sign(observations[:, 1:])
        return (push + self.rng.normal(0, 0.2, push.shape)).clip(-1, 1).astype(np.float32)

    def arrays(self) -> Mapping[str, benchmark.Array]:
        return {}


@dataclass(frozen=True)
class Template(benchmark.Task):
    """MountainCarContinuous, logged by a driver that pushes the way that the car is moving."""

    most_transitions: int = 20_000

    def environment(self) -> Any:
        return benchmark.make_environment("MountainCarContinuous-v0")

    def load(self, context: benchmark.FolderContext) -> benchmark.Dataset:
        transitions = min(context.profile.transitions, self.most_transitions)
        return benchmark.Dataset.from_episodes(benchmark.log_episodes(self, Rocking(), transitions, context), -1, 1)


@benchmark.hookimpl
def benchmark_tasks() -> dict[str, benchmark.Task]:
    return {"template": Template()}
