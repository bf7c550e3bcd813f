"""The built-in tasks."""

from benchmark import Task, hookimpl
from benchmark_plugins.tasks.cartpole import CartPole
from benchmark_plugins.tasks.gridworld import Gridworld
from benchmark_plugins.tasks.lane_keeping import LaneKeeping
from benchmark_plugins.tasks.maze.tasks import MazeLarge, MazeMedium
from benchmark_plugins.tasks.mixed import HalfCheetahMixed, HopperMixed, Walker2dMixed
from benchmark_plugins.tasks.simulated import HalfCheetahMedium, HopperMedium, Pendulum, Walker2dMedium
from benchmark_plugins.tasks.tabular import StoredMDP


@hookimpl
def benchmark_tasks() -> dict[str, Task]:
    medium = HalfCheetahMedium(), HopperMedium(), Walker2dMedium()
    mixed = HalfCheetahMixed(), HopperMixed(), Walker2dMixed()
    return {
        **{task.name: task for task in (*medium, *mixed, MazeMedium(), MazeLarge(), Pendulum())},
        "cartpole": CartPole(),
        "lane-keeping": LaneKeeping(),
        "gridworld": Gridworld(),
        "mdp": StoredMDP(),
    }
