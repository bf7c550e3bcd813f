"""A learner, and what it is told."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.contracts.component import Component
from benchmark.contracts.context import Context, FolderContext, Profile
from benchmark.model.dataset import Array, Dataset, Shapes
from benchmark.model.policy import Policy


class Checkpoint:
    """Lets a stopped training go on, and end as it would have without the stop. Outside a run it keeps nothing."""

    @property
    def due(self) -> bool:
        """Ask often: `if checkpoint.due: checkpoint.save({"done": np.array(step), "weights": weights})`."""
        return False

    def save(self, arrays: Mapping[str, Array]) -> None:
        """Replace what was saved before."""

    def load(self) -> dict[str, Array]:
        """What was last saved. It is empty if nothing was, or if that is damaged."""
        return {}


@dataclass(frozen=True, kw_only=True)
class LearnerContext(Context):
    """`prepared` is the folder that `prepare` filled, if any. On a GPU, `stack` is the learner's `stack_width`.

    `log(updates, {"loss": loss}, policy=None)` adds a point to the agent's curves. A policy is scored afterwards.
    """

    prepared: Path | None = None
    stack: int = 1
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    log: Callable[..., None] = lambda *_, **__: None


@dataclass(frozen=True)
class Learner(Component, ABC):
    """Trains a policy from data alone."""

    @abstractmethod
    def fit(self, data: Dataset, context: LearnerContext) -> Policy:
        """A policy, learned from the read-only data with no randomness but `context.rng`.

        For example: `return Linear(np.linalg.lstsq(data.observations, data.actions)[0])`.
        """

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array]) -> Policy:
        """Rebuild a policy from its `arrays()`, so that it acts as it did: `Linear(arrays["weights"])`."""

    def typical_seconds(self, profile: Profile) -> float:
        """About how long `fit` takes on one core, such as `60`. A dry run uses it until the cache has a timing."""
        return profile.transitions / 20_000

    def engine(self, profile: Profile) -> str | None:
        """Names what `prepare` would build on this machine, such as `"compiled-avx2"`. It enters the cache key."""
        return None

    def prepare(self, shapes: Shapes, context: FolderContext) -> None:
        """Do once what all agents share, such as compiling, into `context.folder`. It runs if there is an `engine`."""

    def stack_width(self, profile: Profile, memory: int) -> int:
        """How many agents `fit_many` can train at once on a GPU of that many bytes: `memory // 10**9`. 0 is the CPU."""
        return 0

    def gpu_fault(self) -> str | None:
        """Try the GPU briefly, and say why this cannot train there, if it cannot: `"the driver is too old"`.

        The answer is cached for the card and its driver. Raise for a fault that may pass, such as a full card.
        """
        return None

    def fit_many(self, trainings: Iterable[tuple[Dataset, LearnerContext]]) -> list[Policy]:
        """What `fit` gives for each pair, in order. The datasets load when asked for. None may affect another."""
        return [self.fit(data, context) for data, context in trainings]
