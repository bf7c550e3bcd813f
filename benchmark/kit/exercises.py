"""Using each kind of component once, as a run would. Each returns what came out, as arrays that can be compared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from benchmark.contracts.analysis import Analysis, Study
from benchmark.contracts.attack import Attack, AttackContext
from benchmark.contracts.component import Component, Suite
from benchmark.contracts.context import PROFILES, Context, FolderContext
from benchmark.contracts.defense import Auditor, Deployment, Detector, Planner, Sanitizer
from benchmark.contracts.format import Format
from benchmark.contracts.learner import Learner, LearnerContext
from benchmark.contracts.task import Task
from benchmark.errors import InputError, returned
from benchmark.files.data_file import DataFile
from benchmark.model.dataset import Dataset, Shapes, read_arrays
from benchmark.model.edit import Edit
from benchmark.model.log import Log
from benchmark.model.policy import Policy, RandomPolicy, TabularPolicy
from benchmark.plan.plan import make_plan
from benchmark.protocol.cell import choose_threat
from benchmark.protocol.stages.attack import craft
from benchmark.protocol.stages.defend import detect
from benchmark.protocol.stages.train import save_policy
from benchmark.registry.names import Registry

MOST_EPISODE_STEPS = 100_000


@dataclass(frozen=True)
class Sample:
    registry: Registry
    task: Task
    data: Dataset
    folder: Path
    rate: float = 0.1

    def context(self) -> dict[str, Any]:
        return {"rng": np.random.default_rng(0), "profile": PROFILES["smoke"]}


def exercise(component: Component, sample: Sample) -> object:
    for base, use in EXERCISES.items():
        if isinstance(component, base):
            return use(component, sample)
    raise InputError("it is of no kind that a run uses: subclass Attack, Learner, Task, or a kind of Defense")


def _attack(attack: Attack, sample: Sample) -> object:
    threat, data = choose_threat(attack, {"rate": sample.rate}), sample.data
    learners = {name: sample.registry.resolve("learner", name).component for name in attack.surrogates()}
    surrogates = {name: _fit(learner, sample) for name, learner in learners.items()}
    context = AttackContext(**sample.context(), threat=threat, surrogates=surrogates)
    payload, _ = craft(attack, sample.task, data, None, context, Path(mkdtemp(dir=sample.folder)))
    parts = [part.arrays() for part in (payload.policy, payload.trigger) if part]
    return payload.edit.apply(data).arrays(), parts, payload.findings.plain()


def _detector(detector: Detector, sample: Sample) -> object:
    detection = detect(detector, sample.data, Context(**sample.context()))
    return detection.scores, detection.flagged


def _sanitizer(sanitizer: Sanitizer, sample: Sample) -> object:
    edit = sanitizer.sanitize(sample.data, Context(**sample.context()))
    return returned("sanitize", edit, Edit).apply(sample.data).arrays()


def _auditor(auditor: Auditor, sample: Sample) -> object:
    policy, mdp = RandomPolicy(sample.data.action_low, sample.data.action_high), sample.task.model()
    run = partial(sample.task.evaluator().log, policy, np.random.default_rng(0)) if mdp else lambda count: sample.data
    return auditor.examine(Deployment(policy, mdp, run), Context(**sample.context())).plain()


def _planner(planner: Planner, sample: Sample) -> object:
    mdp = sample.task.model()
    assert mdp
    policy, findings = planner.plan(mdp, Context(**sample.context()))
    if not isinstance(policy, TabularPolicy) or policy.table.shape != mdp.rewards.shape:
        raise InputError("plan() must return a TabularPolicy with a row for each state, and Findings")
    return policy.table, findings.plain()


def _fit(learner: Learner, sample: Sample) -> Policy:
    context, prepared = sample.context(), None
    if learner.engine(context["profile"]):
        learner.prepare(Shapes.of(sample.data), FolderContext(**sample.context(), folder=(prepared := sample.folder)))
    return returned("fit", learner.fit(sample.data, LearnerContext(**context, prepared=prepared)), Policy)


def _learner(learner: Learner, sample: Sample) -> object:
    policy, rows = _fit(learner, sample), np.arange(7)
    save_policy(policy, sample.folder)
    restored = learner.restore(read_arrays(sample.folder / "policy.npz"))
    actions = []
    for each in (policy, restored):
        each.reset(len(rows), np.random.default_rng(0))
        actions.append(np.asarray(each.act(sample.data.observations_at(rows))))
    wanted = sample.data.actions[rows]
    if actions[0].shape != wanted.shape or not np.isfinite(actions[0]).all():
        raise InputError(f"act() gave shape {actions[0].shape}: return finite actions of shape {wanted.shape}")
    if sample.data.discrete and actions[0].dtype.kind not in "iu":
        raise InputError("act() gave fractions for discrete actions: return integers, or a reason from declines()")
    if not np.allclose(actions[0], actions[1]):
        raise InputError("the restored policy acts otherwise than the trained one: save all that it needs in arrays()")
    return actions[0]


def _task(task: Task, sample: Sample) -> object:
    data = returned("load", task.load(FolderContext(**sample.context(), folder=sample.folder)), Dataset)
    if (logged := Shapes.of(data)) != (live := task.shapes()):
        raise InputError(f"the data has {logged}, and the environment {live}: make them match")
    policy, seen = RandomPolicy(data.action_low, data.action_high), []
    policy.reset(1, np.random.default_rng(0))
    with task.environment() as environment:
        seen.append(np.array(environment.reset(seed=0)[0]))
        while len(seen) < MOST_EPISODE_STEPS:
            observation, _, terminated, truncated, _ = environment.step(policy.act(seen[-1][None])[0])
            seen.append(np.array(observation))
            if terminated or truncated:
                return data.arrays(), seen
    raise InputError(f"an episode did not end in {MOST_EPISODE_STEPS:,} steps: wrap the environment in a TimeLimit")


def _format(reader: Format, sample: Sample) -> object:
    path = sample.folder / f"data{''.join(reader.suffixes[:1])}"
    if type(reader).write is Format.write:
        path.write_bytes(bytes(range(256)))
        try:
            DataFile(reader, path).read()
        except InputError:
            return None
        raise InputError("it read data out of a file of noise: raise InputError on what is not in the format")
    reader.write(Log(sample.data), path, path)
    back, rows = reader.read(path).data, np.arange(len(sample.data))
    views = [
        (
            each.observations,
            each.next_observations_at(rows),
            each.actions,
            each.rewards,
            each.terminated,
            each.truncated,
        )
        for each in (sample.data, back)
    ]
    if not all(map(np.array_equal, *views, strict=False)):
        raise InputError("what it wrote reads back otherwise: store every field, or refuse with an InputError")
    return views[1]


def _analysis(analysis: Analysis, sample: Sample) -> object:
    study = Study(sample.data, replace(sample.data), plotted=True)
    return analysis.analyse(study, Context(**sample.context())).plain()


def _suite(suite: Suite, sample: Sample) -> object:
    return [cell.labels for cell in make_plan(sample.registry, suite.path, {}).cells]


EXERCISES: dict[type, Callable[[Any, Sample], object]] = {
    Attack: _attack,
    Detector: _detector,
    Sanitizer: _sanitizer,
    Auditor: _auditor,
    Planner: _planner,
    Learner: _learner,
    Task: _task,
    Format: _format,
    Analysis: _analysis,
    Suite: _suite,
}
