"""The base classes that plugin authors subclass."""

import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from benchmark.contexts import AttackContext, FolderContext, LearnerContext, Profile, Shapes
from benchmark.dataset import Array, Dataset
from benchmark.errors import NO_ENVIRONMENT, InputError, NoEnvironment
from benchmark.payload import Payload
from benchmark.policy import Policy, Trigger
from benchmark.tabular.mdp import MDP
from benchmark.threat import BOUNDED, Threat, ThreatModel

if TYPE_CHECKING:
    from gymnasium import Env


@dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are its parameters. Check them in `__post_init__`, with a `ValueError`."""

    @property
    def summary(self) -> str:
        """The line that `benchmark list` shows."""
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    def declines_task(self, task: Task) -> str | None:
        """Why this cannot run on the task, if that is plain before any data loads. The cell is then skipped."""
        return None

    def declines(self, data: Dataset) -> str | None:
        """Why this cannot run on the data, if it cannot. The cell is then skipped, with that reason."""
        return None

    def files(self) -> Sequence[Path]:
        """Files, other than source code, whose contents decide the result. They become part of the cache key."""
        return ()

    def example(self, data: Dataset, folder: Path) -> Self:
        """What `benchmark check` tries. One that needs a user's file writes a small one into `folder`, and names it."""
        return self

    def uses(self) -> Sequence[object]:
        """Modules by name, classes or functions that decide the result, and that its source does not import."""
        return ()


@dataclass(frozen=True)
class Task(Component, ABC):
    """A dataset, and the environment that scores what is learned from it."""

    family: ClassVar[str | None] = None

    @abstractmethod
    def load(self, context: FolderContext) -> Dataset: ...

    def environment(self) -> Env[Any, Any]:
        """A new environment, whose episodes end by themselves. A task with a `model` has one already."""
        if (mdp := self.model()) is None:
            raise NoEnvironment(NO_ENVIRONMENT)
        from benchmark.tabular.environment import TabularEnv

        return TabularEnv(mdp)

    def shapes(self) -> Shapes:
        """For learners to prepare with. The environment answers long before the data does."""
        with self.environment() as environment:
            seen, acted = environment.observation_space, environment.action_space
        counts = [int(space.n) if hasattr(space, "n") and not space.shape else None for space in (seen, acted)]
        shape = seen.shape or ()
        return Shapes(shape, acted.shape or (), counts[0], counts[1], str(seen.dtype) == "uint8" and len(shape) > 1)

    def model(self) -> MDP | None:
        """The task as a finite MDP, if it is one. Its scores are then discounted values, and exact."""
        return None

    def reference_scores(self) -> tuple[float, float] | None:
        """The returns that a normalised score puts at 0 and 100, if known."""
        return None


@dataclass(frozen=True)
class Attack(Component, ABC):
    """Proposes a change. The harness audits it against `threat_model`, and applies it."""

    default_task: ClassVar[str] = "halfcheetah-medium"

    @abstractmethod
    def craft(self, data: Dataset, context: AttackContext) -> Payload: ...

    @property
    def threat_model(self) -> ThreatModel:
        """A subclass may simply assign another, as a class attribute."""
        return BOUNDED

    def default_threat(self) -> Threat:
        """The budget that the attack is held to where the user names none. The record states it."""
        return Threat(rate=0.01, magnitude=0.05)

    def task_parameters(self) -> Mapping[str, object]:
        """Parameters of the task that this attack's own stand for. They show in the task's label."""
        return {}

    def surrogates(self) -> Sequence[str]:
        """The learners that `context.surrogate` will be asked for."""
        return ()

    def restore(self, arrays: Mapping[str, Array]) -> Trigger:
        """Rebuild a `Trigger` from its `arrays()`, if the attack's payloads hold one."""
        raise InputError("the payload has a Trigger: give the attack a restore() method that rebuilds it")

    @property
    def seeded(self) -> bool:
        """Whether each seed draws a payload of its own. If not, all share seed 0's."""
        return True


@dataclass(frozen=True)
class Learner(Component, ABC):
    """Trains a policy from data alone."""

    def engine(self, profile: Profile) -> str | None:
        """Names what `prepare` would build on this machine, if anything. The name is part of the cache key."""
        return None

    def typical_seconds(self, profile: Profile) -> float:
        """About how long `fit` takes on one core. A dry run uses it until the cache holds a real timing."""
        return profile.transitions / 20_000

    def prepare(self, shapes: Shapes, context: FolderContext) -> None:
        """Do the work that all agents share, such as compiling. It runs once, while the data loads."""

    @abstractmethod
    def fit(self, data: Dataset, context: LearnerContext) -> Policy: ...

    def stack_width(self, profile: Profile, memory: int) -> int:
        """How many agents `fit_many` can train at once on a GPU of that many bytes. With 0, it trains on the CPU."""
        return 0

    def gpu_fault(self) -> str | None:
        """Try the GPU briefly, and say why this cannot train there, if it cannot.

        The answer is cached for the card and its driver. Raise for a fault that may pass, such as a full card.
        """
        return None

    def fit_many(self, trainings: Iterable[tuple[Dataset, LearnerContext]]) -> list[Policy]:
        """A policy for each. The datasets load as they are asked for, and none may affect another's policy."""
        return [self.fit(data, context) for data, context in trainings]

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array]) -> Policy:
        """Rebuild a policy from its `arrays()`."""


@dataclass(frozen=True)
class Suite(Component):
    """A TOML file that names a grid."""

    path: Path

    @property
    def summary(self) -> str:
        return str(tomllib.loads(self.path.read_text(encoding="utf-8-sig")).get("summary", ""))


@dataclass(frozen=True)
class Composition:
    """Lets `--attack a+b` join one component of each of `parts`, which are new kinds with their base classes.

    Any plugin offers such a part through the hook `benchmark_<kind>s`.
    """

    parts: Mapping[str, type[Component]]
    join: Callable[..., Attack]
