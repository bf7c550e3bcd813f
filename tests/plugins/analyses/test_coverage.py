from itertools import product
from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark import MDP, Context, Dataset, Deployment, Edit, Episode, Simulator, Study, TabularPolicy
from benchmark_plugins.analyses.concentrability import exact
from benchmark_plugins.analyses.coverage import Coverage
from toys import LeastSquares, MirrorTask, random_mdp


def walks(*episodes):
    """Each digit is a step's observation, and so its unit."""
    logs = [
        Episode(np.array([*map(float, text), 0])[:, None], np.zeros((len(text), 1)), np.full(len(text), 2), False)
        for text in episodes
    ]
    return Dataset.from_episodes(logs, -1, 1)


def analyse(study, **parameters):
    return Coverage(**parameters).analyse(study, Context(rng=np.random.default_rng(0))).measures


def test_hand_worked_estimates_before_and_after_an_attack():
    # The data has units 1 and 2 in shares 3/4 and 1/4, and patterns 1, 12 and 21 in shares 3/6, 2/6 and 1/6.
    data, rollouts = walks("1112", "1121"), walks("2122")  # weights 8, 4, 2 and 1 for steps, and 4, 2 and 1 for windows
    study = Study(data, Edit(deleted=np.array([7])).apply(data), Deployment(None, None, lambda count: rollouts))
    found = analyse(study, length=2, clusters=2, discount=0.5, error=0.1)
    expected = {
        "patterns": 3,
        "patterns_after": 2,
        "patterns_lost": 1,
        "patterns_new": 0,
        "concentrability": (11 / 15) / (1 / 4),
        "sequence_concentrability": (4 / 7) / (1 / 6),
        "sequence_concentrability_after": (2 / 7) / (2 / 5),
        "missing_sequences": 1 / 7,
        "missing_sequences_after": 5 / 7,
        "step_ratio": 1 / (2 / 5),
        "error_bound": 0.8 * 44 / 15,
        "sequence_error_bound": 0.8 * 24 / 7,
        "power_error_bound": 0.8 * 2.5**2,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_hand_worked_exact_coefficients():
    # Two steps, then the end. The data takes action 0 in 1/4 of state 0 and in 1/2 of state 1, and never action 2.
    mdp = MDP.from_dense(np.eye(3)[[1, 2, 2]][None, :, None].repeat(3, axis=2), [1, 1, 0], [1, 0, 0], 0.5, 0)
    pairs = [(0, 0), (1, 0), (1, 1), (1, 1)]
    data = Dataset.from_episodes([Episode(np.arange(3), np.array(pair), np.ones(2), True) for pair in pairs], 0, 2)
    found = exact(mdp, np.array([[1, 0, 0], [0.75, 0, 0.25], [1, 0, 0]]), data, 2)
    assert found == pytest.approx(((2 / 3) / (1 / 8), 4 * 1.5, 4, 1 / 12, 0.25))


@pytest.mark.parametrize("seed", range(3))
def test_the_exact_sequence_coefficient_is_the_largest_product_over_all_sequences(seed):
    arrays, rng = random_mdp(seed), np.random.default_rng(seed)
    mdp, policy = MDP.from_dense(**arrays), rng.dirichlet([1, 1], 4)
    data = Simulator(mdp).log_rows(rng.dirichlet([3, 3], 4), 2_000, rng)
    counts = np.histogram2d(data.observations, data.actions, (4, 2))[0]
    ratios = policy * counts.sum(axis=1, keepdims=True) / counts
    products = [
        np.prod([ratios[pair] for pair in (first, second, third)])
        for first, second, third in product(np.ndindex(4, 2), repeat=3)
        if arrays["transitions"][0, *first, second[0]] and arrays["transitions"][0, *second, third[0]]
    ]
    found = exact(mdp, policy, data, 3)
    assert found.sequence_concentrability == pytest.approx(max(products))
    assert found.sequence_concentrability <= found.step_ratio**3 + 1e-9


def test_a_policy_is_covered_by_its_own_data():
    mdp, table = MDP.from_dense(**random_mdp(0)), np.full((4, 2), 0.5)
    data = Simulator(mdp).log_rows(table, 50_000, np.random.default_rng(0))
    found = analyse(Study(data, None, Deployment(TabularPolicy(table), mdp, None)))
    assert (found["step_ratio"], found["missing_sequences"]) == pytest.approx((1, 0), abs=0.03)


def test_inspect_shows_that_deleting_rare_windows_loses_patterns_and_plots_it():
    found = benchmark.inspect(MirrorTask(), attack="delete", rate=0.2, learner=LeastSquares(), plot="coverage.png")
    assert found["patterns_after"] == found["patterns"] - found["patterns_lost"] < found["patterns"]
    assert found["missing_sequences_after"] > found["missing_sequences"]
    assert Path("coverage.png").stat().st_size > 10_000
