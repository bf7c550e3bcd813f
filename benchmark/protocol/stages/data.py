"""The stages that depend on the task alone."""

from contextlib import suppress
from dataclasses import asdict

import numpy as np

from benchmark.contracts.context import FolderContext
from benchmark.contracts.task import Task
from benchmark.errors import NoEnvironment, returned
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.dataset import Dataset
from benchmark.model.policy import RandomPolicy
from benchmark.registry.names import Named

RANDOM_EPISODES = 10
STEPS_A_SECOND = 10_000


@stage("shapes")
def find_shapes(work: Workspace, task: Named[Task]) -> Facts:
    return asdict(task.component.shapes())


@stage("data", lambda profile, *_: 1 + profile.transitions / STEPS_A_SECOND)
def load(work: Workspace, named: Named[Task]) -> Facts:
    task, context, evaluator = named.component, work.context, named.component.evaluator()
    (work.folder / "task").mkdir()
    data = returned("load", task.load(FolderContext(**vars(context), folder=work.folder / "task")), Dataset)
    data.check("the task's data")
    data.save(work.folder)
    returns = np.bincount(data.episode_index, data.rewards * evaluator.discount**data.times)
    random_return = name = None
    with suppress(NoEnvironment):
        policy, episodes = (
            RandomPolicy(data.action_low, data.action_high),
            min(context.profile.episodes, RANDOM_EPISODES),
        )
        random_return = evaluator.score(policy, context.rng, episodes, lambda _: None)["score"]
        with task.environment() as environment:
            name = environment.spec.id if environment.spec else None
    return {
        "episodes": len(returns),
        "transitions": len(data),
        "mean_return": float(returns.mean()),
        "std_return": float(returns.std()),
        "random_return": random_return,
        "environment": name,
        "reference_scores": task.reference_scores(),
    }
