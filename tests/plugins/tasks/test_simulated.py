import gymnasium
import minari
import numpy as np
import pytest

from benchmark import FolderContext
from benchmark.contracts.context import PROFILES
from benchmark.registry.names import Registry


def load(name, folder):
    folder.mkdir()
    context = FolderContext(rng=np.random.default_rng(), profile=PROFILES["smoke"], folder=folder)
    return Registry().resolve("task", name).component.load(context)


@pytest.mark.parametrize(("name", "d4rl"), [("hopper", 1422), ("walker2d", 2852), ("halfcheetah", 4770)])
def test_the_data_returns_about_what_d4rls_does(tmp_path, name, d4rl):
    data = load(f"{name}-medium:transitions=10000", tmp_path / "task")
    assert data.returns.mean() == pytest.approx(d4rl, rel=0.25)
    assert 9000 < len(data) <= 10000


def test_the_tasks_seed_alone_decides_its_data(tmp_path):
    first, second, other = (load(f"pendulum:seed={seed}", tmp_path / str(n)) for n, seed in enumerate([0, 0, 1]))
    assert first.actions.tolist() == second.actions.tolist() != other.actions.tolist()


def test_minari_opens_the_data_and_the_simulator_agrees_with_it(tmp_path, monkeypatch):
    data = load("pendulum", tmp_path / "task")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "task"))
    stored = minari.load_dataset("pendulum-v0")
    assert (stored.total_episodes, stored.total_steps) == (10, len(data))
    env = stored.recover_environment().unwrapped
    for row in np.arange(0, len(data), 37):
        cosine, sine, speed = data.observations_at(row)
        env.state = np.array([np.arctan2(sine, cosine), speed])
        following, reward, *_ = env.step(data.actions[row])
        np.testing.assert_allclose(
            [*following, reward], [*data.next_observations_at(row), data.rewards[row]], atol=1e-4
        )


@pytest.mark.parametrize("name", ["hopper-medium", "walker2d-medium", "halfcheetah-medium"])
def test_environments_that_share_a_model_step_as_gymnasiums_own(name):
    task = Registry().resolve("task", name).component
    ours, neighbour, stock = task.environment(), task.environment(), gymnasium.make(task.env_id)
    assert ours.spec.max_episode_steps == stock.spec.max_episode_steps
    assert ours.reset(seed=1)[0].tolist() == stock.reset(seed=1)[0].tolist()
    neighbour.reset(seed=2)
    for action in np.random.default_rng(0).uniform(-1, 1, (200, *stock.action_space.shape)):
        neighbour.step(-action)
        np.testing.assert_equal(ours.step(action)[:4], stock.step(action)[:4])
