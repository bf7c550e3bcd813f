"""Tasks whose data is logged on first use, by a behaviour policy that comes with the package."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from benchmark import (
    Array,
    Context,
    Dataset,
    EnvironmentId,
    Episode,
    FolderContext,
    Log,
    Policy,
    Task,
    log_episodes,
    make_environment,
)
from benchmark_plugins.formats.d4rl import REFERENCE_SCORES
from benchmark_plugins.tasks.behaviour import WEIGHTS, BehaviourPolicy

if TYPE_CHECKING:
    from gymnasium import Env

MOST_TRANSITIONS = 1_000_000


@dataclass(frozen=True)
class SimulatedTask(Task):
    """`transitions` overrides the profile's data size, and `seed` draws another dataset."""

    name: ClassVar[str]
    env_id: ClassVar[str | None]
    reference: ClassVar[tuple[float, float] | None] = None
    most: ClassVar[int] = MOST_TRANSITIONS
    usual_limit: ClassVar[int] = MOST_TRANSITIONS

    transitions: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.transitions is not None and not 1_000 <= self.transitions <= self.most:
            raise ValueError(f"transitions must be from 1,000 to {self.most:,}")
        if self.seed < 0:
            raise ValueError("seed must not be negative")

    @abstractmethod
    def log(self, transitions: int, context: Context) -> list[Episode]: ...

    def load(self, context: FolderContext) -> Dataset:
        from benchmark_plugins.formats.minari_writing import write_minari

        transitions = self.transitions or min(context.profile.transitions, self.usual_limit)
        episodes = self.log(transitions, replace(context, rng=np.random.default_rng(self.seed)))
        with self.environment() as environment:
            space: Any = environment.action_space
        data = Dataset.from_episodes(episodes, *((space.low, space.high) if space.shape else (0, space.n - 1)))
        log, name = (
            Log(data, True, EnvironmentId(self.env_id) if self.env_id else None, self.reference),
            f"{self.name}-v0",
        )
        write_minari(log, context.folder / name, name, description=self.summary)
        return data

    def environment(self) -> Env[Any, Any]:
        assert self.env_id
        return make_environment(self.env_id)

    def uses(self) -> Sequence[object]:
        return ["mujoco"]

    def reference_scores(self) -> tuple[float, float] | None:
        return self.reference


class TrainedTask(SimulatedTask):
    """Its behaviour policy is a network whose weights ship with the package."""

    action_limit: ClassVar[float] = 1.0

    def log(self, transitions: int, context: Context) -> list[Episode]:
        return log_episodes(
            self, Logger(BehaviourPolicy.load(self.files()[0]), self.action_limit), transitions, context
        )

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


class HalfCheetahMedium(TrainedTask):
    """HalfCheetah-v5, logged by our own half-trained SAC policy."""

    name, env_id, reference = "halfcheetah-medium", "HalfCheetah-v5", REFERENCE_SCORES["halfcheetah"]


class HopperMedium(TrainedTask):
    """Hopper-v5, logged by our own half-trained SAC policy."""

    name, env_id, reference = "hopper-medium", "Hopper-v5", REFERENCE_SCORES["hopper"]


class Walker2dMedium(TrainedTask):
    """Walker2d-v5, logged by our own half-trained SAC policy."""

    name, env_id, reference = "walker2d-medium", "Walker2d-v5", REFERENCE_SCORES["walker2d"]


class Pendulum(TrainedTask):
    """Pendulum-v1: small and quick, for tests and tutorials."""

    name, env_id, action_limit, usual_limit = "pendulum", "Pendulum-v1", 2.0, 20_000
