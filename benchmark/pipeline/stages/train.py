"""The stages that end in a policy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.checkpoint import Checkpoint
from benchmark.components import Learner, Task
from benchmark.contexts import FolderContext, LearnerContext, Shapes
from benchmark.dataset import Dataset
from benchmark.edit import Edit
from benchmark.errors import InputError
from benchmark.pipeline.stages.job import Facts, Job, Progress, Source
from benchmark.pipeline.store import Entry, Store
from benchmark.policy import Policy
from benchmark.tabular.values import optimal_table


@dataclass
class Prepare(Job):
    stage = "prepare"

    learner: Learner
    engine: str
    shapes: Entry

    def inputs(self) -> object:
        return self.engine, self.shapes.facts or self.shapes.digest

    def typical_seconds(self) -> float:
        return 35

    def compute(self, folder: Path, progress: Progress) -> Facts:
        shapes = {name: tuple(fact) if isinstance(fact, list) else fact for name, fact in self.shapes.facts.items()}
        self.learner.prepare(Shapes(**shapes), FolderContext(**vars(self.context(progress)), folder=folder))  # type: ignore[arg-type]
        return {"engine": self.engine if any(folder.iterdir()) else None}


@dataclass
class Train(Job):
    stage = "train"

    learner: Learner
    source: Source
    prepared: Entry | None

    def inputs(self) -> object:
        return self.source.digest, self.prepared and self.prepared.facts

    def typical_seconds(self) -> float:
        return self.learner.typical_seconds(self.origin.profile)

    def compute(self, folder: Path, progress: Progress) -> Facts:
        prepared = self.prepared.folder if self.prepared else None
        saved = Store(self.source.data.folder.parents[1]).checkpoint_path(self.key)
        context = LearnerContext(**vars(self.context(progress)), prepared=prepared, checkpoint=Checkpoint(saved))
        policy = self.learner.fit(_learnable(self.source.load()), context)
        saved.unlink(missing_ok=True)
        if not isinstance(policy, Policy):
            raise InputError(f"fit() returned {type(policy).__name__}: return a benchmark.Policy")
        arrays = policy.arrays()
        for name, array in arrays.items():
            if np.asarray(array).dtype.kind == "f" and np.isnan(array).any():
                raise InputError(f"training diverged: the policy's {name} holds NaN")
        np.savez(folder / "policy.npz", allow_pickle=False, **arrays)
        return {}


@dataclass
class TrainSurrogate(Train):
    """A stage of its own has its own random stream, so a surrogate is never a victim's twin."""

    stage = "surrogate"


@dataclass
class Solve(Job):
    """The honest policy of a cell that has no learner."""

    stage = "plan"

    task: Task

    def compute(self, folder: Path, progress: Progress) -> Facts:
        mdp = self.task.model()
        assert mdp
        np.savez(folder / "policy.npz", table=optimal_table(mdp))
        return {}


def _learnable(data: Dataset) -> Dataset:
    """Without the steps that were cut short before their next observation was logged."""
    dangling = np.flatnonzero(data.truncated & ~data.has_next)
    if len(dangling) == len(data):
        raise InputError("no step of the data has a next observation: log them, or longer episodes")
    return Edit(deleted=dangling).apply(data) if len(dangling) else data
