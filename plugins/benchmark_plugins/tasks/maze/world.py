"""The walls of a maze, and how a point moves between them. Every function takes any number of points at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmark import Array

WALL, GOAL = "#", "G"
FRICTION, THRUST, STEP = 0.8, 0.5, 0.1
TOP_SPEED = THRUST / (1 - FRICTION)
GOAL_RADIUS = 0.5
START_SPREAD = 0.25


@dataclass(frozen=True)
class Maze:
    """A state is x, y and their velocities. Cell (x, y) is the unit square around that point, from the bottom left.

    A step only adds and multiplies in float64, which gives the same bits on every processor.
    """

    drawing: str
    horizon: int

    @cached_property
    def walls(self) -> Array:
        """Whether each cell is a wall, by [x, y]."""
        return np.asarray(self._symbols == WALL)

    @cached_property
    def goal(self) -> Array:
        return np.asarray(np.argwhere(self._symbols == GOAL)[0])

    @cached_property
    def free_cells(self) -> Array:
        return np.argwhere(~self.walls)

    @property
    def _symbols(self) -> Array:
        return np.array([list(line) for line in self.drawing.split()])[::-1].T

    def start(self, count: int, rng: np.random.Generator) -> Array:
        """At rest, near the middle of any free cell."""
        cells = self.free_cells[rng.integers(len(self.free_cells), size=count)]
        return np.hstack([cells + (2 * rng.random((count, 2)) - 1) * START_SPREAD, np.zeros((count, 2))])

    def step(self, states: Array, actions: Array) -> Array:
        """Each axis moves in turn, so a point slides along a wall and never cuts a corner."""
        position = states[..., :2].copy()
        velocity = FRICTION * states[..., 2:] + THRUST * np.asarray(actions, np.float64).clip(-1, 1)
        for axis in np.eye(2):
            x, y = cell_of(position + STEP * velocity * axis).T
            velocity *= 1 - self.walls[x, y][..., None] * axis
            position += STEP * velocity * axis
        return np.concatenate([position, velocity], axis=-1)

    def rewards(self, states: Array) -> Array:
        """For a step that ends in these states."""
        return np.asarray(np.square(states[..., :2] - self.goal).sum(axis=-1) < GOAL_RADIUS**2, np.float64)


def cell_of(positions: Array) -> Array:
    return np.asarray(np.rint(positions), np.int64)


MEDIUM = Maze(
    """
    ########
    #...#..#
    #.#...G#
    #.##.#.#
    #....###
    ##.#...#
    #..#.#.#
    ########
    """,
    horizon=150,
)
LARGE = Maze(
    """
    ############
    #....#.....#
    #.##.#.#.#.#
    #.#....#.#.#
    #.#.####.###
    #...#...G..#
    ###.#.##.#.#
    #.....#..#.#
    ############
    """,
    horizon=250,
)
MAZES = {"benchmark/MazeMedium-v0": MEDIUM, "benchmark/MazeLarge-v0": LARGE}
