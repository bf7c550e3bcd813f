"""The stages that depend on the task alone."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from benchmark.components import Task
from benchmark.contexts import Context, FolderContext, Shapes
from benchmark.dataset import Dataset
from benchmark.errors import InputError
from benchmark.pipeline.stages.job import Facts, Job, Progress
from benchmark.policy import RandomPolicy
from benchmark.rollout import score

RANDOM_EPISODES = 10
STEPS_A_SECOND = 10_000


@dataclass
class FindShapes(Job):
    """Asks the environment, which answers long before the data does."""

    stage = "shapes"

    task: Task

    def compute(self, folder: Path, progress: Progress) -> Facts:
        with self.task.environment() as environment:
            spaces = environment.observation_space, environment.action_space
        shapes = [space.shape or () for space in spaces]
        counts = [int(space.n) if hasattr(space, "n") and not space.shape else None for space in spaces]
        return asdict(Shapes(shapes[0], shapes[1], *counts))


@dataclass
class LoadData(Job):
    stage = "data"

    task: Task

    def typical_seconds(self) -> float:
        return 1 + self.origin.profile.transitions / STEPS_A_SECOND

    def compute(self, folder: Path, progress: Progress) -> Facts:
        context = self.context(progress)
        (folder / "task").mkdir()
        data = self.task.load(FolderContext(**vars(context), folder=folder / "task"))
        if not isinstance(data, Dataset):
            raise InputError(f"load() returned {type(data).__name__}: return Dataset.from_episodes(...)")
        data.save(folder)
        few = replace(context.profile, episodes=min(context.profile.episodes, RANDOM_EPISODES))
        mdp = self.task.model()
        returns = np.bincount(data.episode_index, data.rewards * mdp.discount**data.times) if mdp else data.returns
        return {
            "episodes": len(returns),
            "transitions": len(data),
            "mean_return": float(returns.mean()),
            "random_return": score(self.task, RandomPolicy(data), Context(rng=context.rng, profile=few)),
            "reference_scores": self.task.reference_scores(),
        }
