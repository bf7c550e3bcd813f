"""Using each kind of component once, as a run would. Each returns what came out, as arrays that can be compared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.analyses import Analysis, Study
from benchmark.components import Attack, Component, Learner, Suite, Task
from benchmark.contexts import PROFILES, AttackContext, Context, FolderContext, LearnerContext, Shapes
from benchmark.dataset import Dataset
from benchmark.defenses import Auditor, Deployment, Detection, Detector, Planner, Sanitizer
from benchmark.edit import Edit
from benchmark.errors import InputError, returned
from benchmark.logs.files import DataFile, Format
from benchmark.logs.log import Log
from benchmark.payload import Payload, read_arrays
from benchmark.pipeline.cells import choose_threat
from benchmark.pipeline.plan import make_plan
from benchmark.pipeline.stages.attack import craft
from benchmark.policy import Policy, RandomPolicy, TabularPolicy
from benchmark.registry import Registry
from benchmark.rollout import deploy

MOST_EPISODE_STEPS = 100_000


@dataclass(frozen=True)
class Trial:
    registry: Registry
    task: Task
    data: Dataset
    folder: Path
    rate: float = 0.1

    def context(self) -> dict[str, Any]:
        return {"rng": np.random.default_rng(0), "profile": PROFILES["smoke"]}


def exercise(component: Component, trial: Trial) -> object:
    for base, use in EXERCISES.items():
        if isinstance(component, base):
            return use(component, trial)
    raise InputError("it is of no kind that a run uses: subclass Attack, Learner, Task, or a kind of Defense")


def _attack(attack: Attack, trial: Trial) -> object:
    threat, mdp, data = choose_threat(attack, {"rate": trial.rate}), trial.task.model(), trial.data
    learners = {name: trial.registry.resolve("learner", name).component for name in attack.surrogates()}
    surrogates = {name: _fit(learner, trial) for name, learner in learners.items()}
    payload = craft(attack, data, None, AttackContext(**trial.context(), threat=threat, mdp=mdp, surrogates=surrogates))
    attack.threat_model.audit(data, payload, threat, mdp)
    payload.save(trial.folder)
    Payload.load(trial.folder, attack.restore)
    parts = [part.arrays() for part in (payload.policy, payload.trigger) if part]
    return payload.edit.apply(data).arrays(), parts, payload.findings.plain()


def _detector(detector: Detector, trial: Trial) -> object:
    detection = detector.detect(trial.data, Context(**trial.context()))
    Detection.check(detection, trial.data)
    return detection.scores, detection.flagged


def _sanitizer(sanitizer: Sanitizer, trial: Trial) -> object:
    edit = sanitizer.sanitize(trial.data, Context(**trial.context()))
    return returned("sanitize", edit, Edit).apply(trial.data).arrays()


def _auditor(auditor: Auditor, trial: Trial) -> object:
    policy, mdp = RandomPolicy(trial.data.action_low, trial.data.action_high), trial.task.model()
    run = partial(deploy, trial.task, policy, None, np.random.default_rng(0)) if mdp else lambda count: trial.data
    return auditor.examine(Deployment(policy, mdp, run), Context(**trial.context())).plain()


def _planner(planner: Planner, trial: Trial) -> object:
    mdp = trial.task.model()
    assert mdp
    policy, findings = planner.plan(mdp, Context(**trial.context()))
    if not isinstance(policy, TabularPolicy) or policy.table.shape != mdp.rewards.shape:
        raise InputError("plan() must return a TabularPolicy with a row for each state, and Findings")
    return policy.table, findings.plain()


def _fit(learner: Learner, trial: Trial) -> Policy:
    context, prepared = trial.context(), None
    if learner.engine(context["profile"]):
        learner.prepare(Shapes.of(trial.data), FolderContext(**trial.context(), folder=(prepared := trial.folder)))
    return returned("fit", learner.fit(trial.data, LearnerContext(**context, prepared=prepared)), Policy)


def _learner(learner: Learner, trial: Trial) -> object:
    policy, rows = _fit(learner, trial), np.arange(7)
    np.savez(trial.folder / "policy.npz", allow_pickle=False, **policy.arrays())
    restored = learner.restore(read_arrays(trial.folder / "policy.npz"))
    actions = []
    for each in (policy, restored):
        each.reset(len(rows), np.random.default_rng(0))
        actions.append(np.asarray(each.act(trial.data.observations_at(rows))))
    wanted = trial.data.actions[rows]
    if actions[0].shape != wanted.shape or not np.isfinite(actions[0]).all():
        raise InputError(f"act() gave shape {actions[0].shape}: return finite actions of shape {wanted.shape}")
    if trial.data.discrete and actions[0].dtype.kind not in "iu":
        raise InputError("act() gave fractions for discrete actions: return integers, or a reason from declines()")
    if not np.allclose(actions[0], actions[1]):
        raise InputError("the restored policy acts otherwise than the trained one: save all that it needs in arrays()")
    return actions[0]


def _task(task: Task, trial: Trial) -> object:
    data = returned("load", task.load(FolderContext(**trial.context(), folder=trial.folder)), Dataset)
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


def _format(reader: Format, trial: Trial) -> object:
    path = trial.folder / f"data{''.join(reader.suffixes[:1])}"
    if type(reader).write is Format.write:
        path.write_bytes(bytes(range(256)))
        try:
            DataFile(reader, path).read()
        except InputError:
            return None
        raise InputError("it read data out of a file of noise: raise InputError on what is not in the format")
    reader.write(Log(trial.data), path, path)
    back, rows = reader.read(path).data, np.arange(len(trial.data))
    views = [
        (
            each.observations,
            each.next_observations_at(rows),
            each.actions,
            each.rewards,
            each.terminated,
            each.truncated,
        )
        for each in (trial.data, back)
    ]
    if not all(map(np.array_equal, *views, strict=False)):
        raise InputError("what it wrote reads back otherwise: store every field, or refuse with an InputError")
    return views[1]


def _analysis(analysis: Analysis, trial: Trial) -> object:
    study = Study(trial.data, replace(trial.data), plotted=True)
    return analysis.analyse(study, Context(**trial.context())).plain()


def _suite(suite: Suite, trial: Trial) -> object:
    return [cell.labels for cell in make_plan(trial.registry, suite.path, {}).cells]


EXERCISES: dict[type, Callable[[Any, Trial], object]] = {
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
