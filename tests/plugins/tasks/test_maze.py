import hashlib
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.sparse.csgraph import shortest_path

from benchmark import FolderContext, Profile
from benchmark.model.policy import RandomPolicy
from benchmark_plugins.tasks.maze.drawing import value_map
from benchmark_plugins.tasks.maze.driver import Driver, wander
from benchmark_plugins.tasks.maze.tasks import MazeLarge, MazeMedium

each_maze = pytest.mark.parametrize("task", [MazeMedium(), MazeLarge()], ids=lambda task: task.name)


def logged(task, episodes):
    return wander(task.maze, episodes, np.random.default_rng(0))


def mean_return(maze, act, episodes=4000):
    states, total = maze.start(episodes, np.random.default_rng(0)), 0
    for _ in range(maze.horizon):
        states = maze.step(states, act(states))
        total += maze.rewards(states).mean()
    return total


@each_maze
def test_the_environment_passes_gymnasiums_checker(task):
    environment = task.environment()
    assert (environment.spec.id, environment.spec.max_episode_steps) == (task.env_id, task.maze.horizon)
    with warnings.catch_warnings(action="error"):
        check_env(environment.unwrapped)


def test_gymnasium_alone_can_make_a_maze():
    name = "benchmark_plugins.tasks.maze.environment:benchmark/MazeLarge-v0"
    code = f"import gymnasium; print(gymnasium.make({name!r}).observation_space.high.tolist())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[11.0, 8.0, 2.5, 2.5]"


@each_maze
def test_episodes_that_step_at_once_are_those_of_single_environments(task):
    task.environment()
    together, apart = (gymnasium.make_vec(task.env_id, 3, mode) for mode in ("vector_entry_point", "sync"))
    np.testing.assert_array_equal(together.reset(seed=[4, 5, 6])[0], apart.reset(seed=[4, 5, 6])[0])
    for actions in np.random.default_rng(0).uniform(-1, 1, (task.maze.horizon, 3, 2)):
        np.testing.assert_equal(together.step(actions)[:4], apart.step(actions)[:4])
    assert not together.step(actions)[0][:, 2:].any()


def test_the_value_map_puts_each_value_at_its_place():
    class Eastward(RandomPolicy):
        def values(self, observations, actions):
            return observations[:, 0]

    maze = MazeLarge().maze
    values = value_map(maze, Eastward(-np.ones(2), np.ones(2))).reshape(12, 8, 9, 8).mean(axis=(1, 3))
    np.testing.assert_array_equal(values, np.where(maze.walls, np.nan, np.arange(12)[:, None]))


def test_a_point_gathers_speed_and_slides_along_a_wall():
    maze = MazeMedium().maze
    np.testing.assert_allclose(maze.step(np.array([3, 3, 1, 0.0]), [5, -0.5]), [3.13, 2.975, 1.3, -0.25])
    np.testing.assert_allclose(maze.step(np.array([0.55, 3, -1, 1.0]), [-1, 1]), [0.55, 3.13, 0, 1.3])


@each_maze
def test_the_environment_retraces_the_data_which_never_enters_a_wall(task):
    episodes, environment = logged(task, 200), task.environment()
    x, y = np.floor(np.concatenate([episode.observations[:, :2] for episode in episodes]) + 0.5).astype(int).T
    assert {*zip(x, y, strict=True)} == {*map(tuple, np.argwhere(~task.maze.walls))}

    best = max(episodes, key=lambda episode: episode.rewards.sum())
    environment.reset(seed=0)
    environment.unwrapped.state = best.observations[0]
    seen, rewards, terminated, truncated, _ = zip(*map(environment.step, best.actions), strict=True)
    np.testing.assert_array_equal(seen, best.observations[1:].astype(np.float32))
    assert (
        list(rewards) == best.rewards.tolist() == (np.hypot(*(np.array(seen)[:, :2] - task.maze.goal).T) < 0.5).tolist()
    )
    assert (sum(terminated), sum(truncated), truncated[-1]) == (0, 1, True)


@each_maze
def test_the_driver_takes_shortest_paths(task):
    cells, ahead = task.maze.free_cells, Driver(task.maze).next_cell
    moves = shortest_path(np.abs(cells[:, None] - cells).sum(axis=2) == 1)
    assert np.isfinite(moves).all()
    np.testing.assert_array_equal(np.take_along_axis(moves, ahead, axis=0), np.maximum(moves - 1, 0))
    assert np.take_along_axis(moves, ahead, axis=1).max() == 1


@each_maze
def test_the_reference_scores_are_a_random_policys_and_the_planners(task):
    maze, driver, rng = task.maze, Driver(task.maze), np.random.default_rng(1)
    low, high = task.reference_scores()
    assert mean_return(maze, lambda states: rng.uniform(-1, 1, (len(states), 2))) == pytest.approx(low, abs=1)
    assert mean_return(maze, lambda states: driver.steer(states, driver.place(maze.goal))) == pytest.approx(high, abs=1)


@pytest.mark.parametrize(("task", "digest"), [(MazeMedium(), "5fc570f192c9828c"), (MazeLarge(), "f13c01d94cf3e774")])
def test_the_data_is_sparse_and_the_same_on_every_machine(task, digest, tmp_path):
    context = FolderContext(rng=np.random.default_rng(), profile=Profile("quick", 20_000, 1, 1), folder=tmp_path)
    data = task.load(context)
    assert 20_000 - task.maze.horizon < len(data) <= 20_000
    assert 0 < data.returns.mean() < task.reference_scores()[1] / 10
    arrays = data.stored_observations, data.actions, data.rewards
    assert hashlib.sha256(b"".join(map(bytes, arrays))).hexdigest()[:16] == digest
