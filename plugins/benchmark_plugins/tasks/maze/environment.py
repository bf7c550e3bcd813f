"""The mazes as Gymnasium environments. Importing this module registers them, which `gymnasium.make` relies on."""

from typing import Any

import gymnasium
import numpy as np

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


for _id, _maze in MAZES.items():
    gymnasium.register(_id, f"{__name__}:MazeEnv", max_episode_steps=_maze.horizon, kwargs={"maze": _id})
