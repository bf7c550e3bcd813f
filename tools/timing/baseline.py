"""What a competent user would write with d3rlpy alone. `speed.py` times the harness against it."""

import time
from typing import Any

import d3rlpy
import numpy as np
from d3rlpy import preprocessing

from benchmark import Dataset, Task
from benchmark_plugins.learners.agent import configure
from benchmark_plugins.learners.recipe import Recipe


def to_d3rlpy(data: Dataset) -> Any:
    columns = data.observations, data.actions, data.rewards, data.terminated, data.truncated
    return d3rlpy.dataset.MDPDataset(*map(np.array, columns), action_space=d3rlpy.ActionSpace.CONTINUOUS)


def fit(recipe: Recipe, data: Dataset, device: str = "cpu", callback: Any = None) -> tuple[Any, float]:
    """The trained algorithm, and the seconds spent in its updates. Its scalers come fitted, which favours it."""
    config, observations = configure(recipe), data.observations
    config.observation_scaler = preprocessing.StandardObservationScaler(observations.mean(0), observations.std(0))
    config.action_scaler = preprocessing.MinMaxActionScaler(np.array(data.action_low), np.array(data.action_high))
    if recipe.reward_level:
        config.reward_scaler = preprocessing.MultiplyRewardScaler(recipe.reward_level / np.abs(data.rewards).mean())
    config.compile_graph = device == "cuda"
    algorithm, buffer = config.create(device="cuda:0" if device == "cuda" else device), to_d3rlpy(data)
    algorithm.build_with_dataset(buffer)
    began = time.perf_counter()
    algorithm.fit(
        buffer,
        n_steps=recipe.updates,
        n_steps_per_epoch=recipe.updates,
        logger_adapter=d3rlpy.logging.NoopAdapterFactory(),
        show_progress=False,
        callback=callback,
    )
    return algorithm, time.perf_counter() - began


def evaluate(algorithm: Any, task: Task, episodes: int) -> float:
    """The seconds that d3rlpy's own evaluator takes."""
    evaluator, began = d3rlpy.metrics.EnvironmentEvaluator(task.environment(), episodes), time.perf_counter()
    evaluator(algorithm, None)
    return time.perf_counter() - began
