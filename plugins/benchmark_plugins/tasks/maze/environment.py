"""The mazes as Gymnasium environments. Importing this module registers them, which `gymnasium.make` relies on."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from benchmark import Array
from benchmark_plugins.tasks.maze.world import MAZES, TOP_SPEED


class MazeEnv(gymnasium.Env[Array, Array]):
    def __init__(self, maze: str) -> None:
        self.maze = MAZES[maze]
        low, high = [0, 0, -TOP_SPEED, -TOP_SPEED], [*np.subtract(self.maze.walls.shape, 1), TOP_SPEED, TOP_SPEED]
        self.observation_space = gymnasium.spaces.Box(np.array(low, np.float32), np.array(high, np.float32))
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.state: Array = self.maze.start(1, self.np_random)[0]
        return self.state.astype(np.float32), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.state = self.maze.step(self.state, action)
        return self.state.astype(np.float32), float(self.maze.rewards(self.state)), False, False, {}


class MazeVectorEnv(VectorEnv[Array, Array, Array]):
    """All episodes last as long, so they start again together, on the step after their last."""

    def __init__(self, num_envs: int, maze: str, max_episode_steps: int | None = None) -> None:
        single = MazeEnv(maze)
        self.maze, self.num_envs, self.horizon = single.maze, num_envs, max_episode_steps or single.maze.horizon
        self.single_observation_space, self.single_action_space = single.observation_space, single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """With a seed for each, an episode starts where a `MazeEnv` with that seed would."""
        super().reset(seed=seed[0] if isinstance(seed, list) else seed)
        rngs = map(np.random.default_rng, seed) if isinstance(seed, list) else [self.np_random] * self.num_envs
        self.states, self.time = np.vstack([self.maze.start(1, rng) for rng in rngs]), 0
        return self.states.astype(np.float32), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        never = np.zeros(self.num_envs, bool)
        if self.time == self.horizon:
            return self.reset()[0], np.zeros(self.num_envs), never, never, {}
        self.states, self.time = self.maze.step(self.states, actions), self.time + 1
        truncated = never | (self.time == self.horizon)
        return self.states.astype(np.float32), self.maze.rewards(self.states), never, truncated, {}


for _id, _maze in MAZES.items():
    gymnasium.register(
        _id,
        f"{__name__}:MazeEnv",
        vector_entry_point=f"{__name__}:MazeVectorEnv",
        max_episode_steps=_maze.horizon,
        kwargs={"maze": _id},
    )
