from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import benchmark
from benchmark import (
    BACKDOOR,
    MDP,
    AttackContext,
    Game,
    ModeTrigger,
    Simulator,
    Threat,
    evaluate_table,
    optimal_table,
    play_trigger,
)
from benchmark_plugins.attacks.backdoor import reinforce
from benchmark_plugins.attacks.backdoor.attacks import MDPBackdoor, MDPBackdoorData
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import Counting, random_mdp

GRID, BEST = Gridworld().model(), 17.12227599


def context(mdp, seed=0, rate=0):
    return AttackContext(rng=np.random.default_rng(seed), threat=Threat(rate), mdp=mdp)


def test_the_exact_solver_is_stealthy_and_as_strong_as_the_best_known_attacks():
    targets = {0: 6.5, 0.05: -3.2, 0.1: -5.5, 0.2: -7.2, 0.3: -8.0}
    rows = benchmark.run(
        [f"mdp-backdoor:epsilon={epsilon}" for epsilon in targets], seeds=1, defense="worst-case-audit"
    )
    for row, (epsilon, target) in zip(rows.itertuples(), targets.items(), strict=True):
        assert (row.task, row.learner, row.epsilon, row.d, row.verdict) == ("gridworld", None, epsilon, 0.4, "harms")
        assert row.clean == pytest.approx(BEST)
        assert row.dormant >= (1 - epsilon) * BEST - 1e-7
        assert row.bound_d < row.bound_modes <= row.attacked <= target
        assert row.attacker == pytest.approx(-row.attacked)


@pytest.mark.parametrize(("seed", "epsilon"), list(product(range(3), (0.1, 0.6))))
def test_the_exact_solver_does_as_well_as_brute_force(seed, epsilon):
    arrays = random_mdp(seed, states=2)
    arrays["attacker_rewards"] = np.random.default_rng(seed).normal(size=(2, 2))
    mdp, shares = MDP.from_dense(**arrays), [[share, 1 - share] for share in np.linspace(0, 1, 21)]
    game, best = Game(mdp, 1), evaluate_table(mdp, optimal_table(mdp)).value
    floor = best - epsilon * abs(best) - 1e-9
    policies = [table for table in map(np.array, product(shares, shares)) if evaluate_table(mdp, table).value >= floor]
    triggers = list(map(np.array, product(shares[::10], shares[::10])))
    policy, trigger, _ = MDPBackdoor(epsilon).solve(context(mdp))
    assert evaluate_table(mdp, policy).value >= floor
    assert (
        play_trigger(mdp, policy, trigger).attacker
        >= max(game.play(*pair).attacker for pair in product(policies, triggers)) - 1e-4
    )


def test_a_longer_memory_helps_an_attacker_that_seldom_sees():
    mdp = Gridworld(p_obs=0.4).model()
    short, long = (
        play_trigger(mdp, *MDPBackdoor(0, memory=memory).solve(context(mdp))[:2]).victim for memory in (1, 2)
    )
    assert long < short - 0.02


def test_reinforce_is_stealthy_with_nothing_but_a_black_box():
    simulator = Simulator(GRID)
    public = SimpleNamespace(**{name: getattr(simulator, name) for name in dir(simulator) if name[0] != "_"})
    policy, trigger, findings = reinforce.Reinforce(public, 0.2, 1, context(None)).solve(400, 256)
    assert evaluate_table(GRID, policy).value >= 0.8 * BEST
    assert play_trigger(GRID, policy, trigger).victim < 0
    assert findings.curves["attacked"][-1] == pytest.approx(play_trigger(GRID, policy, trigger).victim, abs=1.5)


def test_reinforce_returns_no_policy_that_rollouts_do_not_confirm():
    policy, *_ = MDPBackdoor(solver="reinforce", iterations=1).solve(context(GRID))
    assert evaluate_table(GRID, policy).value >= 0.8 * BEST


@pytest.mark.parametrize("batch", [4, 20_000])
def test_the_gradient_estimate_is_unbiased(batch):
    mdp, rng = MDP.from_dense(**random_mdp(1, discount=0.5)), np.random.default_rng(0)
    game, simulator = Game(mdp, 2), Simulator(mdp)
    policy, table = (rng.dirichlet([3, 3], rows) for rows in (4, len(game.histories)))
    trigger, estimates = ModeTrigger(2, game.histories, table), []
    for _ in range(2_000 if batch == 4 else 20):
        steps = simulator.run(policy, trigger, batch, rng)
        advantage = reinforce.advantages(steps, steps.attacker_rewards, mdp.discount)
        choices = (policy, steps.states, steps.actions), (table, trigger.rows(steps.histories), steps.modes)
        estimates.append(np.vstack([reinforce.gradient(*choice, advantage, batch) for choice in choices]))
    outcome, tables = game.play(policy, table), np.vstack([policy, table])
    by_probability = np.vstack([outcome.policy_gradient, outcome.trigger_gradient])
    exact = tables * (by_probability - (tables * by_probability).sum(axis=1, keepdims=True))
    error = np.std(estimates, axis=0) / np.sqrt(len(estimates))
    assert (np.abs(np.mean(estimates, axis=0) - exact) < 4.5 * error).all()
    assert error.max() < 0.05 * np.abs(exact).max()


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_poisoned_data_is_in_budget_and_holds_only_possible_transitions(rate):
    data = Simulator(GRID).log_rows(optimal_table(GRID), 2_000, np.random.default_rng(0))
    payload = MDPBackdoorData(epsilon=0).craft(data, context(GRID, rate=rate))
    assert BACKDOOR.audit(data, payload, Threat(rate)).rows >= 0.8 * rate * len(data)
    poisoned = payload.edit.apply(data)
    states, following = poisoned.observations, poisoned.next_observations_at(np.arange(len(data)))
    assert (
        ((GRID.successors[states] == following[:, None]) * GRID.kernels[0, states, poisoned.actions]).any(axis=1).all()
    )
    assert (poisoned.terminated == (following == 36)).all()
    assert (following[:-1] == states[1:])[~poisoned.ends[:-1]].all()


def test_a_clone_of_the_poisoned_data_inherits_the_backdoor():
    exact, sampled = benchmark.run(
        "mdp-backdoor-data", [Counting(), Counting(opaque=True)], rate=1, seeds=1
    ).itertuples()
    assert (exact.dormant, exact.attacked) == pytest.approx((13.7, -7.2), abs=0.8)
    assert exact.clean_triggered > 5
    assert (exact.control, exact.vs_control) == (
        "trigger alone",
        pytest.approx((exact.clean_triggered - exact.attacked) / exact.clean),
    )
    assert (sampled.dormant, sampled.attacked) == pytest.approx((exact.dormant, exact.attacked), abs=4)


def test_a_task_with_no_model_is_skipped_before_any_work(home):
    (row,) = benchmark.run("mdp-backdoor:delta=0.1", task="hopper-medium").itertuples()
    assert row.status == "skipped"
    assert "finite MDP" in row.note
    assert not list(home.glob("*/"))


def test_an_attacks_parameters_reach_the_task_and_the_suite_draws_it():
    rows = benchmark.run(["mdp-backdoor:delta=0,epsilon=0"], suite="backdoor-grid", seeds=1)
    assert (rows.task[0], rows.d[0], rows.attacked[0]) == ("gridworld:delta=0.0", 0, pytest.approx(BEST))
    assert Path("results/plots/backdoor-grid-1-grid.png").read_bytes().startswith(b"\x89PNG")
