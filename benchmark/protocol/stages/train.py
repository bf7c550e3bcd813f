"""The stages that end in a policy, and those that make a learner ready."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmark.cache.store import Entry
from benchmark.contracts.context import FolderContext, Profile
from benchmark.contracts.learner import Learner, LearnerContext
from benchmark.contracts.task import Task
from benchmark.errors import InputError, returned
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.dataset import Dataset, Shapes
from benchmark.model.edit import Edit
from benchmark.model.policy import Policy
from benchmark.protocol.stages.curves import TrainingCurves
from benchmark.protocol.stages.inputs import Source
from benchmark.registry.names import Named

GPU_GAIN = 50  # a guess, until the run has a timing


class Stacking(NamedTuple):
    """A GPU's name, and how many agents train on it at once. Both can change how a result is rounded."""

    name: str
    width: int


@stage("prepare", lambda *_: 35)
def prepare(work: Workspace, learner: Named[Learner], engine: str, shapes: Entry) -> Facts:
    sizes: Facts = {name: tuple(fact) if isinstance(fact, list) else fact for name, fact in shapes.facts.items()}
    learner.component.prepare(Shapes(**sizes), FolderContext(**vars(work.context), folder=work.folder))
    return {"engine": engine if any(work.folder.iterdir()) else None}


@stage("prepare")
def check_gpu(work: Workspace, learner: Named[Learner], card: object, required: bool) -> Facts:
    """The verdict is cached for the card, so that a rerun is quick. One that is `required` is tried until it passes."""
    if (fault := learner.component.gpu_fault()) and required:
        raise InputError(fault)
    return {"fault": fault}


def _seconds(profile: Profile, learner: Named[Learner], source: Source, prepared: object, stack: object) -> float:
    return learner.component.typical_seconds(profile) / (GPU_GAIN if stack else 1)


@stage("train", _seconds)
def train(
    work: Workspace, learner: Named[Learner], source: Source, prepared: Entry | None, stack: Stacking | None
) -> Facts:
    curves = TrainingCurves(work.checkpoint)
    return _keep(learner.component.fit(*_training(curves, work, learner, source, prepared, stack)), curves, work.folder)


@stage("surrogate", _seconds)
def train_surrogate(
    work: Workspace, learner: Named[Learner], source: Source, prepared: Entry | None, stack: Stacking | None
) -> Facts:
    """A stage of its own has its own random stream, so a surrogate is never a victim's twin."""
    return train(work, learner, source, prepared, stack)


def train_together(calls: list[Any]) -> list[Callable[[], Facts]]:
    """For a GPU. Each call holds the arguments of `train`."""
    curves, folders = [TrainingCurves(work.checkpoint) for work, *_ in calls], [work.folder for work, *_ in calls]
    policies = calls[0][1].component.fit_many(_training(own, *call) for own, call in zip(curves, calls, strict=True))
    return [partial(_keep, *each) for each in zip(policies, curves, folders, strict=True)]


@stage("plan")
def solve(work: Workspace, task: Named[Task]) -> Facts:
    return save_policy(task.component.evaluator().optimal_policy(), work.folder)


def save_policy(policy: object, folder: Path) -> Facts:
    arrays = returned("fit", policy, Policy).arrays()
    for name, array in arrays.items():
        if np.asarray(array).dtype.kind == "f" and np.isnan(array).any():
            raise InputError(f"training diverged: the policy's {name} holds NaN")
    np.savez(folder / "policy.npz", allow_pickle=False, **arrays)
    return {}


def _keep(policy: object, curves: TrainingCurves, folder: Path) -> Facts:
    return save_policy(policy, folder) | curves.keep(folder)


def _training(
    curves: TrainingCurves,
    work: Workspace,
    learner: object,
    source: Source,
    prepared: Entry | None,
    stack: Stacking | None,
) -> tuple[Dataset, LearnerContext]:
    """The data is without the steps that were cut short before their next observation was logged."""
    context = LearnerContext(
        **vars(work.context), prepared=prepared.folder if prepared else None, checkpoint=curves, log=curves.add
    )
    data = source.load()
    if len(dangling := np.flatnonzero(data.truncated & ~data.has_next)) == len(data):
        raise InputError("no step of the data has a next observation: log them, or longer episodes")
    data = Edit(deleted=dangling).apply(data) if len(dangling) else data
    return data, replace(context, device="cuda", stack=stack.width) if stack else context
