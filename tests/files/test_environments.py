import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete

import benchmark
from benchmark import InputError, load_data
from toys import LeastSquares, Recognise, Ruin, Shown

FRAME = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
SPACES = {
    "Discrete": (Discrete(5), 3, [3.0]),
    "Dict": (Dict([("z", Discrete(3)), ("a", Box(0, 9, (2,)))]), {"z": 2, "a": np.float32([5, 6])}, [5, 6, 2]),
    "Image": (Box(0, 255, (4, 4, 3), np.uint8), FRAME, FRAME),
    "FlatImage": (Box(0, 1, (48,)), np.float32(FRAME.ravel() / 255), FRAME),
}


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setitem(
        gymnasium.registry, "Mirror-v0", gymnasium.envs.registration.EnvSpec("Mirror-v0", "toys:Mirror")
    )


def mirrored(gain):
    observations = np.random.default_rng(0).uniform(-1, 1, (200, 1))
    return {
        "obs": observations,
        "actions": gain * observations,
        "rewards": np.ones(200),
        "timeouts": np.arange(200) % 10 == 9,
    }


@pytest.mark.parametrize("name", SPACES)
def test_a_policy_sees_in_the_environment_what_the_data_held(name, monkeypatch):
    space, shown, logged = SPACES[name]
    spec = gymnasium.envs.registration.EnvSpec(
        "Shown-v0", Shown, kwargs={"space": space, "shown": shown}, max_episode_steps=7
    )
    monkeypatch.setitem(gymnasium.registry, "Shown-v0", spec)
    arrays = {"obs": np.array([logged] * 20), "actions": np.ones(20), "rewards": np.ones(20)}
    rows = benchmark.run("delete:length=1", Recognise(), task=arrays, env="Shown-v0", rate=0, profile="smoke", seeds=1)
    assert rows.clean[0] == 3 * 7  # the data never takes action 3


def test_a_file_replaced_under_the_same_name_is_read_again_and_keeps_its_own_record():
    scores = []
    for gain in (1, 0):
        np.savez("log.npz", **mirrored(gain))
        scores.append(benchmark.run(Ruin(), LeastSquares(), task="log.npz", env="Mirror-v0", profile="smoke").iloc[0])
    assert scores[0].clean > 9.9 > 8 > scores[1].clean
    assert scores[0].record != scores[1].record


def test_actions_beyond_the_space_widen_its_bounds():
    data = load_data(mirrored(3), env="Mirror-v0")
    assert (data.action_low, data.action_high) == (data.actions.min(), data.actions.max())
    assert load_data({"obs": np.ones((9, 3)), "actions": np.ones(9, int)}, env="Pendulum-v1").action_low == -2


@pytest.mark.parametrize(
    ("arrays", "env", "message"),
    [
        (mirrored(1), None, "names no environment"),
        (mirrored(1), "Pendulum-v1", r"observations have shape \(1,\), and its have \(3,\)"),
        (mirrored(1), "CartPole-v1", "one whole number"),
        (mirrored(1), "Pendulum-v9", "did you mean 'Pendulum-v1'"),
        ({"obs": np.ones(9), "actions": np.ones(9)}, "Mirror-v0", "has no rewards"),
        ("pendulum", "Pendulum-v1", "an environment of its own"),
    ],
)
def test_run_says_what_is_missing_or_does_not_fit(arrays, env, message):
    with pytest.raises(InputError, match=message):
        benchmark.run(Ruin(), LeastSquares(), task=arrays, env=env)


@pytest.mark.parametrize(
    "choice",
    [
        "'HalfCheetah-v4'",
        "EnvSpec('Own-v0', 'gymnasium.envs.mujoco.half_cheetah_v5:HalfCheetahEnv')",
        "EnvSpec('Own-v0', lambda: RescaleAction(gymnasium.make('HalfCheetah-v5'), 0.0, 1.0))",
    ],
)
def test_making_an_environment_prints_and_leaves_nothing(choice):
    script = f"""
import logging, benchmark, gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import RescaleAction
logging.basicConfig(level=logging.INFO)
benchmark.make_environment({choice})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr, list(Path().iterdir())) == ("", "", [])
