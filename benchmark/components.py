"""The base classes that plugin authors subclass."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from benchmark.contexts import AttackContext, FolderContext, LearnerContext, Profile, Shapes
from benchmark.dataset import Array, Dataset
from benchmark.threat import BOUNDED, Payload, ThreatModel

if TYPE_CHECKING:
    from gymnasium import Env


@dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are its parameters. Check them in `__post_init__`, with a `ValueError`."""

    @property
    def summary(self) -> str:
        """The line that `benchmark list` shows."""
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    def declines(self, data: Dataset) -> str | None:
        """Why this cannot run on the data, if it cannot. The cell is then skipped, with that reason."""
        return None

    def files(self) -> Sequence[Path]:
        """Files, other than source code, whose contents decide the result. They become part of the cache key."""
        return ()


class Policy(ABC):
    """Maps observations to actions, for several episodes side by side."""

    def reset(self, episodes: int, rng: np.random.Generator) -> None:  # noqa: B027
        """Start new episodes. Until the next reset, each keeps its place in the batch."""

    @abstractmethod
    def act(self, observations: Array) -> Array: ...

    @abstractmethod
    def arrays(self) -> Mapping[str, Array]:
        """All that `Learner.restore` needs to rebuild this policy."""


@dataclass(frozen=True)
class Task(Component, ABC):
    """A dataset, and the environment that scores what is learned from it."""

    @abstractmethod
    def load(self, context: FolderContext) -> Dataset: ...

    @abstractmethod
    def environment(self) -> "Env[Any, Any]":
        """A new environment, whose episodes end by themselves."""

    def reference_scores(self) -> tuple[float, float] | None:
        """The returns that a normalised score puts at 0 and 100, if known."""
        return None


@dataclass(frozen=True)
class Attack(Component, ABC):
    """Proposes a change. The harness audits it against `threat_model`, and applies it."""

    threat_model: ClassVar[ThreatModel] = BOUNDED

    @abstractmethod
    def craft(self, data: Dataset, context: AttackContext) -> Payload: ...


@dataclass(frozen=True)
class Defense(Component):
    """What `benchmark_defenses` registers. Defenses are listed; no stage of a run applies one."""


@dataclass(frozen=True)
class Learner(Component, ABC):
    """Trains a policy from data alone."""

    def engine(self, profile: Profile) -> str | None:
        """Names what `prepare` would build on this machine, if anything. The name is part of the cache key."""
        return None

    def prepare(self, shapes: Shapes, context: FolderContext) -> None:
        """Do the work that all agents share, such as compiling. It runs once, while the data loads."""

    @abstractmethod
    def fit(self, data: Dataset, context: LearnerContext) -> Policy: ...

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array]) -> Policy:
        """Rebuild a policy from its `arrays()`."""
