"""The controller that logs a maze's data, and sets its reference score."""

import numpy as np

from benchmark import Array, Episode
from benchmark_plugins.tasks.behaviour import rounded
from benchmark_plugins.tasks.maze.world import Maze, cell_of

GAIN, DAMPING = 4.0, 1.0
NOISE = 1.0


class Driver:
    """Steers at the middle of the next cell on a shortest path."""

    def __init__(self, maze: Maze) -> None:
        self.cells = maze.free_cells
        self.numbers = np.zeros(maze.walls.shape, np.int64)
        self.numbers[~maze.walls] = np.arange(len(self.cells))
        apart = np.abs(self.cells[:, None] - self.cells).sum(axis=2)
        moves = np.where(apart <= 1, apart, np.inf)
        for via in range(len(moves)):  # Floyd and Warshall
            moves = np.minimum(moves, moves[:, via, None] + moves[via])
        self.next_cell = np.where(apart[:, :, None] <= 1, moves, np.inf).argmin(axis=1)

    def place(self, positions: Array) -> Array:
        """The number of the free cell that each lies in."""
        return self.numbers[*cell_of(positions).T]

    def steer(self, states: Array, destinations: Array) -> Array:
        position, velocity = states[:, :2], states[:, 2:]
        waypoints = self.cells[self.next_cell[self.place(position), destinations]]
        return np.asarray((GAIN * (waypoints - position) - DAMPING * velocity).clip(-1, 1))


def wander(maze: Maze, episodes: int, rng: np.random.Generator) -> list[Episode]:
    """Drive, with noise, to one random cell after another. The driver knows nothing of the goal."""
    driver, states, actions = Driver(maze), [maze.start(episodes, rng)], []
    destinations = driver.place(states[0][:, :2])
    for _ in range(maze.horizon):
        arrived = driver.place(states[-1][:, :2]) == destinations
        destinations = np.where(arrived, rng.integers(len(driver.cells), size=episodes), destinations)
        noise = NOISE * rng.standard_normal((episodes, 2))
        actions.append(rounded(driver.steer(states[-1], destinations) + noise))
        states.append(maze.step(states[-1], actions[-1]))
    observed, acted = np.stack(states, axis=1), np.stack(actions, axis=1)
    return [Episode(*parts, False) for parts in zip(observed, acted, maze.rewards(observed[:, 1:]), strict=True)]
