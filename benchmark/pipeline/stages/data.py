"""The stages that depend on the task alone."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from benchmark.components import Task
from benchmark.contexts import Context, FolderContext
from benchmark.dataset import Dataset
from benchmark.errors import NoEnvironment, returned
from benchmark.pipeline.stages.job import Facts, Job, Progress
from benchmark.policy import RandomPolicy
from benchmark.rollout import score

RANDOM_EPISODES = 10
STEPS_A_SECOND = 10_000


@dataclass
class FindShapes(Job):
    stage = "shapes"

    task: Task

    def compute(self, folder: Path, progress: Progress) -> Facts:
        return asdict(self.task.shapes())


@dataclass
class LoadData(Job):
    stage = "data"

    task: Task

    def typical_seconds(self) -> float:
        return 1 + self.origin.profile.transitions / STEPS_A_SECOND

    def compute(self, folder: Path, progress: Progress) -> Facts:
        context = self.context(progress)
        (folder / "task").mkdir()
        data = returned("load", self.task.load(FolderContext(**vars(context), folder=folder / "task")), Dataset)
        data.check("the task's data")
        data.save(folder)
        few = replace(context.profile, episodes=min(context.profile.episodes, RANDOM_EPISODES))
        mdp = self.task.model()
        returns = np.bincount(data.episode_index, data.rewards * mdp.discount**data.times) if mdp else data.returns
        random_return = name = None
        with suppress(NoEnvironment):
            random_return = score(
                self.task, RandomPolicy(data.action_low, data.action_high), Context(rng=context.rng, profile=few)
            )
            with self.task.environment() as environment:
                name = environment.spec.id if environment.spec else None
        return {
            "episodes": len(returns),
            "transitions": len(data),
            "mean_return": float(returns.mean()),
            "random_return": random_return,
            "environment": name,
            "reference_scores": self.task.reference_scores(),
        }
