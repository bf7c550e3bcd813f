"""The stages. A job's key holds everything that decides its output."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

from benchmark.components import Attack, Learner, Policy, Task
from benchmark.contexts import AttackContext, Context, FolderContext, LearnerContext, Profile, Shapes
from benchmark.dataset import Array, Dataset
from benchmark.edit import Edit
from benchmark.errors import InputError, OverBudget
from benchmark.pipeline.fingerprint import digest
from benchmark.pipeline.store import Entry
from benchmark.rollout import evaluate
from benchmark.threat import Payload, Threat

Facts: TypeAlias = dict[str, Any]
Progress: TypeAlias = Callable[[float], None]

RANDOM_EPISODES = 10


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """`code` is the digest of the fingerprints of the components that the job runs."""

    stage: ClassVar[str]
    version: ClassVar[int]  # raise it when a change to the harness changes the stage's output

    label: str
    code: str
    profile: Profile
    seed: int = 0

    def inputs(self) -> object:
        """What the output depends on besides the code, the profile and the seed."""
        return None

    @abstractmethod
    def compute(self, folder: Path, progress: Progress) -> Facts: ...

    @cached_property
    def key(self) -> str:
        name = re.sub(r"[^\w+-]", "_", self.label.partition(":")[0])[:40]
        return f"{self.stage}/{name}-{digest([self.version, self.code, self.profile, self.seed, self.inputs()])}"

    def context(self, progress: Progress) -> Context:
        """Each stage draws from its own stream, which the seed alone decides: that pairs clean and attacked agents."""
        rng = np.random.default_rng([self.seed, *self.stage.encode()])
        return Context(rng=rng, profile=self.profile, progress=progress)


@dataclass(frozen=True, kw_only=True)
class FindShapes(Job):
    """Asks the environment, which answers long before the data does."""

    stage = "shapes"
    version = 1

    task: Task

    def compute(self, folder: Path, progress: Progress) -> Facts:
        with self.task.environment() as environment:
            return {"observation": environment.observation_space.shape, "action": environment.action_space.shape}


@dataclass(frozen=True, kw_only=True)
class Prepare(Job):
    stage = "prepare"
    version = 1

    learner: Learner
    engine: str
    shapes: Shapes

    def inputs(self) -> object:
        return self.engine, self.shapes

    def compute(self, folder: Path, progress: Progress) -> Facts:
        self.learner.prepare(self.shapes, FolderContext(**vars(self.context(progress)), folder=folder))
        return {"engine": self.engine}


@dataclass(frozen=True, kw_only=True)
class LoadData(Job):
    stage = "data"
    version = 1

    task: Task

    def compute(self, folder: Path, progress: Progress) -> Facts:
        context = self.context(progress)
        (folder / "task").mkdir()
        data = self.task.load(FolderContext(**vars(context), folder=folder / "task"))
        data.save(folder)
        few = replace(self.profile, episodes=min(self.profile.episodes, RANDOM_EPISODES))
        random_returns = evaluate(self.task, RandomPolicy(data), Context(rng=context.rng, profile=few))
        return {
            "episodes": len(data.returns),
            "transitions": len(data),
            "mean_return": float(data.returns.mean()),
            "random_return": float(random_returns.mean()),
            "reference_scores": self.task.reference_scores(),
        }


@dataclass(frozen=True, kw_only=True)
class Craft(Job):
    stage = "attack"
    version = 1

    attack: Attack
    data: Entry
    threat: Threat

    def inputs(self) -> object:
        return self.data.digest, self.threat

    def compute(self, folder: Path, progress: Progress) -> Facts:
        # The attack gets copies, so nothing that it does to them reaches the audit.
        context = AttackContext(**vars(self.context(progress)), threat=replace(self.threat))
        try:
            payload = self.attack.craft(Dataset.load(self.data.folder), context)
        except ValueError as error:
            if re.search("read-only|WRITEABLE", str(error)):
                raise OverBudget("the attack wrote to its input: copy the values, and return an Edit") from error
            raise
        if not isinstance(payload, Payload) or not isinstance(payload.edit, Edit):
            raise InputError(f"craft() returned {type(payload).__name__}: return Payload(Edit(...))")
        data = Dataset.load(self.data.folder)
        payload.edit.as_stored(data).save(folder)
        return asdict(self.attack.threat_model.audit(data, Payload(Edit.load(folder)), self.threat))


@dataclass(frozen=True, kw_only=True)
class Train(Job):
    stage = "train"
    version = 1

    learner: Learner
    data: Entry
    edit: Entry | None
    prepared: Entry | None

    def inputs(self) -> object:
        return self.data.digest, self.edit and self.edit.digest, self.prepared and self.prepared.facts

    def compute(self, folder: Path, progress: Progress) -> Facts:
        data = Dataset.load(self.data.folder)
        if self.edit:
            data = Edit.load(self.edit.folder).apply(data)
        prepared = self.prepared.folder if self.prepared else None
        arrays = self.learner.fit(data, LearnerContext(**vars(self.context(progress)), prepared=prepared)).arrays()
        for name, array in arrays.items():
            if np.asarray(array).dtype.kind == "f" and np.isnan(array).any():
                raise InputError(f"training diverged: the policy's {name} holds NaN")
        np.savez(folder / "policy.npz", allow_pickle=False, **arrays)
        return {}


@dataclass(frozen=True, kw_only=True)
class Evaluate(Job):
    stage = "evaluate"
    version = 1

    task: Task
    learner: Learner
    agent: Entry

    def inputs(self) -> object:
        return self.agent.digest

    def compute(self, folder: Path, progress: Progress) -> Facts:
        with np.load(self.agent.folder / "policy.npz") as arrays:
            policy = self.learner.restore(dict(arrays))
        return {"returns": evaluate(self.task, policy, self.context(progress)).tolist()}


class RandomPolicy(Policy):
    """Uniform actions: the floor from which learning is judged."""

    def __init__(self, data: Dataset) -> None:
        self.low, self.high, self.discrete = data.action_low, data.action_high, data.discrete

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng = rng

    def act(self, observations: Array) -> Array:
        shape = (len(observations), *self.low.shape)
        if self.discrete:
            return self.rng.integers(self.low, self.high, shape, endpoint=True)
        return self.rng.uniform(self.low, self.high, shape).astype(np.float32)

    def arrays(self) -> Mapping[str, Array]:
        return {"low": self.low, "high": self.high}
