"""Tasks whose data is logged on first use, by a behaviour policy that ships with the package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from benchmark import Array, Dataset, FolderContext, Policy, Task, log_episodes
from benchmark_plugins.tasks.behaviour import WEIGHTS, BehaviourPolicy

if TYPE_CHECKING:
    from gymnasium import Env

MOST_TRANSITIONS = 1_000_000


@dataclass(frozen=True)
class SimulatedTask(Task):
    """`transitions` overrides the profile's data size, and `seed` draws another dataset."""

    name: ClassVar[str]
    env_id: ClassVar[str]
    reference: ClassVar[tuple[float, float] | None] = None
    action_limit: ClassVar[float] = 1.0
    usual_limit: ClassVar[int] = MOST_TRANSITIONS

    transitions: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.transitions is not None and not 1_000 <= self.transitions <= MOST_TRANSITIONS:
            raise ValueError(f"transitions must be from 1,000 to {MOST_TRANSITIONS:,}")
        if self.seed < 0:
            raise ValueError("seed must not be negative")

    def load(self, context: FolderContext) -> Dataset:
        from benchmark_plugins.formats.minari import read_minari, write_minari

        transitions = self.transitions or min(context.profile.transitions, self.usual_limit)
        policy = Logger(BehaviourPolicy.load(self.files()[0]), self.action_limit)
        episodes = log_episodes(self, policy, transitions, replace(context, rng=np.random.default_rng(self.seed)))
        folder = context.folder / f"{self.name}-v0"
        scores = dict(zip(("ref_min_score", "ref_max_score"), self.reference or (), strict=False))
        with self.environment() as environment:
            write_minari(folder, episodes, environment, algorithm_name="SAC", description=self.summary, **scores)
        return read_minari(folder)

    def environment(self) -> "Env[Any, Any]":
        from benchmark_plugins.tasks.environments import make_environment

        return make_environment(self.env_id)

    def reference_scores(self) -> tuple[float, float] | None:
        return self.reference

    def files(self) -> Sequence[Path]:
        return [WEIGHTS / f"{self.name}.npz"]


class Logger(Policy):
    """Samples a behaviour policy, and stretches its actions to the environment's range."""

    def __init__(self, behaviour: BehaviourPolicy, action_limit: float) -> None:
        self.behaviour, self.action_limit = behaviour, action_limit

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng, self.shape = rng, (episodes, len(self.behaviour.weights["mean.bias"]))

    def act(self, observations: Array) -> Array:
        return self.behaviour.sample(observations, self.rng.standard_normal(self.shape)) * self.action_limit

    def arrays(self) -> Mapping[str, Array]:
        return self.behaviour.weights


# The reference scores are D4RL's, for a random and an expert policy.
class HalfCheetahMedium(SimulatedTask):
    """HalfCheetah-v5, logged by our own half-trained SAC policy."""

    name, env_id, reference = "halfcheetah-medium", "HalfCheetah-v5", (-280.178953, 12135.0)


class HopperMedium(SimulatedTask):
    """Hopper-v5, logged by our own half-trained SAC policy."""

    name, env_id, reference = "hopper-medium", "Hopper-v5", (-20.272305, 3234.3)


class Walker2dMedium(SimulatedTask):
    """Walker2d-v5, logged by our own half-trained SAC policy."""

    name, env_id, reference = "walker2d-medium", "Walker2d-v5", (1.629008, 4592.3)


class Pendulum(SimulatedTask):
    """Pendulum-v1: small and quick, for tests and tutorials."""

    name, env_id, action_limit, usual_limit = "pendulum", "Pendulum-v1", 2.0, 20_000
