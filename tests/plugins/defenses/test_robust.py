from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

import benchmark
from benchmark import MDP, AttackContext, Game, ModeTrigger, Threat, optimal_table, play_trigger
from benchmark_plugins.attacks.backdoor.attacks import MDPBackdoor
from benchmark_plugins.defenses.robust import RobustPlanning, any_kernel_within_d, bounds
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import random_mdp


@pytest.mark.parametrize("seed", range(4))
def test_no_attack_beats_the_bound(seed):
    mdp = MDP.from_dense(**random_mdp(seed, states=5, modes=3, signals=3))
    context = AttackContext(rng=np.random.default_rng(seed), threat=Threat(), mdp=mdp)
    policy, trigger, _ = MDPBackdoor(0.3, memory=2).solve(context)
    found = bounds(mdp, policy).measures
    assert found["bound_d"] <= found["bound_modes"] <= play_trigger(mdp, policy, trigger).victim + 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_over_modes_is_the_worst_of_every_trigger_that_sees_the_state(seed):
    mdp = MDP.from_dense(**random_mdp(seed, modes=3) | {"emissions": None})
    game, policy = Game(mdp, 1), np.random.default_rng(seed).dirichlet([1, 1], 4)
    worst = min(game.play(policy, np.array(modes)).victim for modes in product(np.eye(3), repeat=4))
    assert bounds(mdp, policy).measures["bound_modes"] == pytest.approx(worst)


@pytest.mark.parametrize("seed", range(4))
def test_the_worst_kernel_within_d_solves_its_linear_program(seed):
    mdp = MDP.from_dense(**random_mdp(seed, modes=1) | {"distance": 0.15})
    ahead = np.random.default_rng(seed).normal(size=mdp.successors.shape)
    kernel = any_kernel_within_d(mdp, None, ahead)
    mdp.check_modes(kernel[None])
    for state, action in product(range(4), range(2)):
        limits = [(max(p - 0.15, 0), p + 0.15 if p else 0) for p in mdp.kernels[0, state, action]]
        program = linprog(ahead[state], A_eq=[np.ones(len(limits))], b_eq=[1], bounds=limits)
        assert kernel[state, action] @ ahead[state] == pytest.approx(program.fun)


def test_an_unlisted_mode_beats_the_first_bound_and_not_the_second():
    mdp = Gridworld().model()
    policy, game = optimal_table(mdp), Game(mdp, 1)
    unlisted = any_kernel_within_d(mdp, policy, benchmark.evaluate_table(mdp, policy).by_state[mdp.successors])
    trigger = ModeTrigger(1, game.histories, np.tile([0.0, 0, 0, 1], (len(game.histories), 1)), unlisted[None])
    found = bounds(mdp, policy).measures
    assert mdp.check_trigger(trigger) == pytest.approx(0.4)
    assert found["bound_d"] <= play_trigger(mdp, policy, trigger).victim < found["bound_modes"] - 5


@pytest.mark.parametrize(("seed", "against"), list(product(range(3), ("modes", "d"))))
def test_robust_planning_has_the_best_bound_of_all_deterministic_policies(seed, against):
    mdp = MDP.from_dense(**random_mdp(seed, modes=3))
    best = max(bounds(mdp, np.array(table)).measures[f"bound_{against}"] for table in product(np.eye(2), repeat=4))
    assert RobustPlanning(against).plan(mdp, None)[1].measures[f"bound_{against}"] == pytest.approx(best)


def test_each_defense_reports_in_its_row():
    defenses = ["none", "robust-planning", "dynamics-monitor:runs=500"]
    plain, robust, watched = benchmark.run(
        "mdp-backdoor", defense=defenses, task="gridworld:size=8,seed=1", seeds=1
    ).itertuples()
    assert (
        plain.clean == robust.clean > robust.clean_defended > robust.attacked >= robust.bound_modes > 0 > plain.attacked
    )
    assert robust.cost == pytest.approx(1 - robust.clean_defended / robust.clean)
    assert watched.attacked == plain.attacked
    assert watched.clean_alarms <= 0.02 < 0.5 < watched.alarms
