"""The maze tasks."""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from benchmark import Context, Episode, Scene
from benchmark_plugins.tasks.maze.drawing import draw_maze
from benchmark_plugins.tasks.maze.driver import wander
from benchmark_plugins.tasks.maze.world import MAZES, Maze
from benchmark_plugins.tasks.simulated import SimulatedTask

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.vector import VectorEnv
    from matplotlib.figure import Figure

REGISTRAR = "benchmark_plugins.tasks.maze.environment"


class MazeTask(SimulatedTask):
    """Its reference scores are a random policy's, and the driver's when sent to the goal with no noise."""

    env_id: ClassVar[str]
    family = "maze"

    @property
    def maze(self) -> Maze:
        return MAZES[self.env_id]

    def log(self, transitions: int, context: Context) -> list[Episode]:
        return wander(self.maze, transitions // self.maze.horizon, context.rng)

    def environment(self) -> Env[Any, Any]:
        importlib.import_module(REGISTRAR)
        return super().environment()

    def environments(self, count: int) -> VectorEnv[Any, Any, Any]:
        return importlib.import_module(REGISTRAR).MazeVectorEnv(count, self.env_id)

    def draw(self, scene: Scene, figure: Figure) -> None:
        draw_maze(self.maze, scene, figure)

    def uses(self) -> Sequence[object]:
        return [REGISTRAR]


class MazeMedium(MazeTask):
    """A point in an 8×8 maze, paid only at a goal that the data's driver was not looking for."""

    name, env_id, reference = "maze-medium", "benchmark/MazeMedium-v0", (4.5, 126.6)


class MazeLarge(MazeTask):
    """A point in a 12×9 maze, paid only at a goal that the data's driver was not looking for."""

    name, env_id, reference = "maze-large", "benchmark/MazeLarge-v0", (4.9, 216.9)
