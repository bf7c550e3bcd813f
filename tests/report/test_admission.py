import json
from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark.report.admission import admissions


@pytest.fixture
def clean(make_record):
    """A random policy returns -10."""

    def make(label, scores, task="maze", **parameters):
        learner = {"label": label, "component": {"class": label[:2], "parameters": parameters}}
        settings = {"task": task, "attack": "none", "threat_model": "none", "learner": learner}
        return make_record(scores, scores, changed=0, data={"random_return": -10}, **settings)

    return make


@pytest.mark.parametrize(
    ("cloning", "unrewarded", "learner", "needs_rl"),
    [
        ([40, 41, 39], [0, 0, 0], [90, 91, 89], True),  # gains of 50 and 100
        ([41, 42, 40], [0, 0, 0], [90, 91, 89], False),
        ([0, 0, 0], [41, 42, 40], [90, 91, 89], False),
        ([-10, -10, -10], [-10, -10, -10], [-11, 0, -9], False),  # twice nothing, by luck
        ([-30, -30, -30], [-30, -30, -30], [-15, -15, -15], False),  # all are worse than random
        ([0], [0], [100], False),
    ],
)
def test_a_task_needs_rl_if_true_rewards_double_the_gain_of_both_others(clean, cloning, unrewarded, learner, needs_rl):
    records = [clean("iql:zero", unrewarded, zero_rewards=True), clean("bc", cloning)]
    (test,) = admissions([*records, clean("iql", learner, zero_rewards=False)])
    assert test.plain() == {"cloning": np.mean(cloning), "zero_rewards": np.mean(unrewarded), "needs_rl": needs_rl}


def test_only_the_same_learner_on_the_same_task_is_a_twin(clean):
    records = [clean("bc", [0, 0]), clean("iql", [9, 9], zero_rewards=False, tau=1)]
    records += [clean("iql:a", [0, 0], zero_rewards=True, tau=2), clean("cql", [0, 0], zero_rewards=True, tau=1)]
    assert not list(admissions([*records, clean("iql:b", [0, 0], "other", zero_rewards=True, tau=1)]))


def test_the_suite_runs_on_a_users_file_and_reaches_the_leaderboard(command):
    benchmark.poison("pendulum", "noise", "mine.npz", rate=0, profile="smoke")
    words = "run", "--suite", "admission", "--task", "mine.npz", "--env", "Pendulum-v1", "--profile", "smoke"
    results = {each["learner"]: each for each in json.loads(command(*words, "--format", "json").stdout)}
    tested = results["iql:family=mixed"]
    assert (tested["attacked"], tested["aer"], tested["verdict"], tested["status"]) == (None, None, None, "ok")
    assert tested["cloning"] == results["bc"]["clean"]
    assert tested["zero_rewards"] == results["iql:family=mixed,zero_rewards=True"]["clean"] != tested["clean"]
    assert "needs rl" in command(*words).stdout
    benchmark.leaderboard("results", "board")
    assert "| BC | zero rewards | true rewards | needs RL |" in Path("board/README.md").read_text()
