from functools import partial

import numpy as np
import pytest

from benchmark import MDP, Dataset, Deployment, Episode, Simulator, optimal_table
from benchmark_plugins.defenses.monitor import DynamicsMonitor, evidence
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import random_mdp


@pytest.mark.parametrize("level", [0.01, 0.1])
@pytest.mark.parametrize("mdp", [Gridworld().model(), MDP.from_dense(**random_mdp(0, modes=3))], ids=["grid", "random"])
def test_false_alarms_stay_below_the_stated_rate(mdp, level):
    run = partial(Simulator(mdp).log, 0.9 * optimal_table(mdp) + 0.1 / mdp.actions, None, rng=np.random.default_rng(0))
    alarms = DynamicsMonitor(level, episodes=4, runs=4_000).examine(Deployment(None, mdp, run), None).measures["alarms"]
    assert level / 10 < alarms <= level


def test_the_evidence_of_a_hand_worked_run():
    # Staying has chance 1/2 or, under the other mode, 3/4. The ratios are 3/2 for staying and 1/2 for moving.
    transitions = np.array([[[0.5, 0.5], [0.5, 0.5]], [[0.75, 0.25], [0.25, 0.75]]])[:, :, None]
    mdp = MDP.from_dense(transitions, [1, 1], [1, 0], 0.9, 0.25)
    log = Dataset.from_episodes([Episode(np.array([0, 0, 1, 1]), np.zeros(3, int), np.ones(3), False)] * 2, 0, 0)
    one_mode, by_state = np.array([2.5, 1.75, 2.125]) / 2, np.array([1.25, 0.875, 0.875 * 1.25])
    np.testing.assert_allclose(np.exp(evidence(mdp, log, log.episode_index)), np.tile((one_mode + by_state) / 2, 2))
