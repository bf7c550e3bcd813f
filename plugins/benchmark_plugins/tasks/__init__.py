"""The built-in tasks."""

from benchmark import Task, hookimpl
from benchmark_plugins.tasks.simulated import HalfCheetahMedium, HopperMedium, Pendulum, Walker2dMedium


@hookimpl
def benchmark_tasks() -> dict[str, Task]:
    return {task.name: task for task in (HalfCheetahMedium(), HopperMedium(), Walker2dMedium(), Pendulum())}
