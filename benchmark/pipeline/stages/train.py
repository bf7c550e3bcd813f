"""The stages that end in a policy."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmark.checkpoint import Checkpoint
from benchmark.components import Learner, Task
from benchmark.contexts import FolderContext, LearnerContext, Shapes
from benchmark.dataset import Dataset
from benchmark.edit import Edit
from benchmark.errors import InputError, returned
from benchmark.pipeline.devices import Gpu
from benchmark.pipeline.stages.job import Facts, Job, Progress, Source, Stacking
from benchmark.pipeline.store import Entry, Store
from benchmark.policy import Policy
from benchmark.tabular.values import optimal_table

GPU_GAIN = 50  # a guess, until the run has a timing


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
class CheckGpu(Job):
    """Its verdict is cached, so that a rerun is quick. A GPU that was asked for is tried again until it passes."""

    stage = "prepare"

    learner: Learner
    card: Gpu

    @property
    def gpu(self) -> Stacking:
        return Stacking(self.card.name, 1)

    def inputs(self) -> object:
        return self.card.name, self.card.driver, self.card.required

    def compute(self, folder: Path, progress: Progress) -> Facts:
        if (fault := self.learner.gpu_fault()) and self.card.required:
            raise InputError(fault)
        return {"fault": fault}


@dataclass
class Train(Job):
    stage = "train"

    learner: Learner
    source: Source
    prepared: Entry | None
    stacking: Stacking | None = None

    @property
    def gpu(self) -> Stacking | None:
        return self.stacking

    @property
    def store(self) -> Store:
        return Store(self.source.data.folder.parents[1])

    def inputs(self) -> object:
        return self.source.digest, self.stacking or (self.prepared and self.prepared.facts)

    def typical_seconds(self) -> float:
        return self.learner.typical_seconds(self.origin.profile) / (GPU_GAIN if self.stacking else 1)

    def compute(self, folder: Path, progress: Progress) -> Facts:
        self.keep(self.learner.fit(*self.training(progress)), folder)
        return {}

    def training(self, progress: Progress) -> tuple[Dataset, LearnerContext]:
        context = LearnerContext(
            **vars(self.context(progress)),
            prepared=self.prepared.folder if self.prepared else None,
            checkpoint=Checkpoint(self.store.checkpoint_path(self.key)),
        )
        if self.stacking:
            context = replace(context, device="cuda", stack=self.stacking.width)
        return _learnable(self.source.load()), context

    def keep(self, policy: Policy, folder: Path) -> None:
        self.store.checkpoint_path(self.key).unlink(missing_ok=True)
        self.origin.check_unchanged()
        arrays = returned("fit", policy, Policy).arrays()
        for name, array in arrays.items():
            if np.asarray(array).dtype.kind == "f" and np.isnan(array).any():
                raise InputError(f"training diverged: the policy's {name} holds NaN")
        np.savez(folder / "policy.npz", allow_pickle=False, **arrays)


@dataclass
class TrainStack(Job):
    """Trains agents together, and stores each under its own key. Its facts say why any was not stored."""

    stage = "train"

    trainings: list[Train]

    def __post_init__(self) -> None:
        self.family = self.trainings[0].family
        self.key = f"{self.stage}/stack-{uuid.uuid4().hex}"

    @property
    def gpu(self) -> Stacking | None:
        return self.trainings[0].stacking

    @property
    def members(self) -> list[Train]:
        return self.trainings

    def compute(self, folder: Path, progress: Progress) -> Facts:
        began, faults = time.perf_counter(), {}
        policies = self.trainings[0].learner.fit_many(job.training(progress) for job in self.trainings)
        seconds = (time.perf_counter() - began) / len(self.trainings)
        for place, (job, policy) in enumerate(zip(self.trainings, policies, strict=True)):
            (own := folder.with_name(str(place))).mkdir()
            try:
                job.keep(policy, own)
                job.store.put(job.key, own, {}, seconds)
            except InputError as error:
                faults[job.key] = str(error)
        return faults


def stacks(jobs: Iterable[Job]) -> Iterator[Job]:
    """The jobs that are for a GPU, with trainings grouped by learner and clean data."""
    groups = defaultdict(list)
    for job in jobs:
        if isinstance(job, Train) and job.stacking:
            groups[job.family, job.source.data.digest, job.stacking.width].append(job)
        elif job.gpu:
            yield job
    for (*_, width), group in groups.items():
        yield from (
            TrainStack(group[0].origin, group[0].seed, group[at : at + width]) for at in range(0, len(group), width)
        )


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
