"""A task: data to learn from, and a way to score what is learned."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from benchmark.contracts.component import Component
from benchmark.contracts.context import Context, FolderContext
from benchmark.errors import NO_ENVIRONMENT, NoEnvironment
from benchmark.model.dataset import Array, Dataset, Episode, Shapes
from benchmark.model.evaluator import Evaluator
from benchmark.model.policy import Policy
from benchmark.tabular.evaluator import ExactEvaluator, environment_of
from benchmark.tabular.mdp import MDP

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.vector import VectorEnv
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Scene:
    """The clean data, the rows of it that an attack changed, and the `clean` and any `attacked` policy."""

    data: Dataset
    changed: Array
    policies: Mapping[str, Policy]


@dataclass(frozen=True)
class Task(Component, ABC):
    """A dataset, and the environment that scores what is learned. Learners may have settings for its `family`."""

    family: ClassVar[str | None] = None

    @abstractmethod
    def load(self, context: FolderContext) -> Dataset:
        """The clean data, of about `context.profile.transitions` rows. It is made once, and cached.

        For example: `Dataset.from_episodes(log_episodes(self, policy, 20_000, context), action_low=-1, action_high=1)`.
        """

    def environment(self) -> Env[Any, Any]:
        """A new one, whose episodes end by themselves: `make_environment("Pendulum-v1")`. A `model` gives one."""
        if (mdp := self.model()) is None:
            raise NoEnvironment(NO_ENVIRONMENT)
        return environment_of(mdp)

    def environments(self, count: int) -> VectorEnv[Any, Any, Any] | None:
        """That many that step at once, if that is faster: `gymnasium.make_vec(ID, count)`. `reset` gets a seed each."""
        return None

    def draw(self, scene: Scene, figure: Figure) -> None:
        """A picture for `benchmark show`: `figure.add_subplot().plot(*scene.data.observations[scene.changed].T)`."""

    def model(self) -> MDP | None:
        """The task as a finite MDP, if it is one: `MDP.from_dense(...)`. Its scores are then exact and discounted."""
        return None

    def reference_scores(self) -> tuple[float, float] | None:
        """A random and an expert policy's returns, which a normalised score puts at 0 and 100: `(-20.3, 3234.3)`."""
        return None

    def shapes(self) -> Shapes:
        """For learners to prepare with while the data loads. Override it where spaces mislead: `Shapes((3,), (1,))`."""
        with self.environment() as environment:
            seen, acted = environment.observation_space, environment.action_space
        counts = [int(space.n) if hasattr(space, "n") and not space.shape else None for space in (seen, acted)]
        shape = seen.shape or ()
        return Shapes(shape, acted.shape or (), counts[0], counts[1], str(seen.dtype) == "uint8" and len(shape) > 1)

    def evaluator(self) -> Evaluator:
        """How the harness scores and audits policies here. It follows from `environment` and `model`."""
        mdp = self.model()
        return (
            ExactEvaluator(self.environment, mdp.discount, mdp.distance, mdp=mdp)
            if mdp
            else Evaluator(self.environment, together=self.environments)
        )


def log_episodes(task: Task, policy: Policy, transitions: int, context: Context) -> list[Episode]:
    """As many whole episodes of the policy as fit in `transitions`, and at least one."""
    return task.evaluator().fill(policy, context.rng, transitions, context.progress)
