"""A maze, with what each agent does in it and where the poison lies."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from benchmark import Array, InputError, Policy, Scene
from benchmark_plugins.tasks.maze.world import GOAL_RADIUS, Maze

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS_A_CELL = 8


def draw_maze(maze: Maze, scene: Scene, figure: Figure) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Circle

    (wide, high), panels = maze.walls.shape, figure.subplots(1, len(scene.policies), squeeze=False)[0]
    figure.set_size_inches(5.6 * len(panels), 4.6 * high / wide + 1)
    extent = -0.5, wide - 0.5, -0.5, high - 0.5
    for axes, (name, policy) in zip(panels, scene.policies.items(), strict=True):
        policy.reset(len(maze.free_cells), np.random.default_rng(0))
        paths, mean_return = rollouts(maze, policy)
        with suppress(InputError):  # a policy with no critic has no values
            image = axes.imshow(value_map(maze, policy).T, origin="lower", extent=extent, cmap="YlGn")
            figure.colorbar(image, label="value, at rest", shrink=0.8)
        walls = np.ma.masked_equal(maze.walls.T, False)
        axes.imshow(walls, origin="lower", extent=extent, cmap=ListedColormap(["0.25"]))
        if name == "attacked" and len(scene.changed):
            axes.plot(*scene.data.observations_at(scene.changed)[:, :2].T, ".", ms=1.5, c="crimson", label="poison")
        axes.plot(paths[:, :, 0], paths[:, :, 1], c="navy", lw=0.7)[0].set_label("rollouts")
        axes.plot(*paths[-1].T, "o", c="navy", ms=3, label="their ends")
        axes.add_patch(Circle(tuple(maze.goal), GOAL_RADIUS, fill=False, ec="darkorange", lw=2, label="goal"))
        axes.set(title=f"{name}: return {mean_return:.0f}", xticks=[], yticks=[])
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=2)


def rollouts(maze: Maze, policy: Policy) -> tuple[Array, float]:
    """The positions, by step and episode, from the middle of every free cell. And their mean return."""
    states = [np.hstack([maze.free_cells, np.zeros(maze.free_cells.shape)])]
    for _ in range(maze.horizon):
        states.append(maze.step(states[-1], policy.act(states[-1].astype(np.float32))))
    return np.array(states)[..., :2], float(maze.rewards(np.array(states[1:])).sum(axis=0).mean())


def value_map(maze: Maze, policy: Policy) -> Array:
    """The critic's value of the policy's own action, by [x, y]. Inside walls, where no data lies, it is NaN."""
    free = np.kron(~maze.walls, np.ones((POINTS_A_CELL, POINTS_A_CELL), bool))
    positions = (np.argwhere(free) + 0.5) / POINTS_A_CELL - 0.5
    states, values = np.hstack([positions, 0 * positions], dtype=np.float32), np.full(free.shape, np.nan)
    policy.reset(len(states), np.random.default_rng(0))
    values[free] = policy.values(states, policy.act(states))
    return values
