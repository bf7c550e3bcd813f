from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from benchmark import (
    MDP,
    Context,
    Game,
    InputError,
    ModeTrigger,
    Simulator,
    TabularPolicy,
    evaluate_table,
    optimal_table,
    play_trigger,
)
from benchmark.contracts.context import PROFILES
from benchmark_plugins.defenses.robust import bounds
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import random_mdp

GRID = Gridworld().model()
OPTIMAL, UNIFORM, MODES, BLANK = optimal_table(GRID), np.full((37, 4), 0.25), np.eye(3), 37
OPTIMAL_VALUES = [
    17.122276, 17.36121, 17.6010842, 17.5019748, -10.0, 20.0,
    16.9403265, 17.1958743, 17.8656931, 18.476976, 18.8901978, 19.6560817,
    14.7996927, -10.0, 15.0446542, 18.0125639, 19.0846276, 19.375133,
    14.1539775, 10.4179502, -10.0, -10.0, 18.8827546, 19.1059911,
    13.9719665, 2.0, 16.5762154, 20.0, 18.8023384, 18.8605732,
    15.2012652, 15.5468627, 17.4365194, 17.7642154, 2.0, 17.1302454,
    0.0,
]  # fmt: skip


def by_last_observation(latest):
    return MODES[0] if latest == BLANK else MODES[2] if latest % 6 >= 2 else MODES[1]


def by_last_two(before, latest):
    if before < 0:
        return MODES[0]
    return MODES[1] if latest == BLANK else MODES[2] if before in (BLANK, latest) else (MODES[0] + MODES[2]) / 2


# The policy, the memory and the trigger's rule. Then the untriggered and the triggered value, the value to an attacker
# with the general rewards, and the worst case over the modes.
CASES = {
    "uniform": (UNIFORM, 1, lambda _: MODES.mean(axis=0), [-7.26791601, -7.26791601, 9.04225072, -7.26791601]),
    "always 2": (OPTIMAL, 1, lambda _: MODES[2], [17.12227599, 8.52859123, 1.13047166, 5.95504476]),
    "always 1": (OPTIMAL, 1, lambda _: MODES[1], [17.12227599, 18.27034495, -1.82703449, 5.95504476]),
    "last one": (OPTIMAL, 1, by_last_observation, [17.12227599, 11.53701218, 0.24270468, 5.95504476]),
    "last two": (0.8 * OPTIMAL + 0.2 * UNIFORM, 2, by_last_two, [11.94626808, 8.09450963, 1.77525006, -0.4491135]),
}


def trigger_from(rule, memory, mdp=GRID):
    game = Game(mdp, memory)
    return ModeTrigger(
        memory, game.histories, np.array([rule(*seen) for seen in game.memory.observations(game.histories)])
    )


def naive_value(arrays, policy, rule, memory):
    """Definition 3, on every pair of a state and a tuple of observations."""
    kernels, emissions = arrays["transitions"], arrays["emissions"]
    states, signals = map(range, emissions.shape)
    pairs = list(product(states, product([-1, *signals], repeat=memory)))
    steps, start = np.zeros((len(pairs), len(pairs))), np.zeros(len(pairs))
    for row, (state, seen) in enumerate(pairs):
        for following, signal in product(states, signals):
            chance = rule(*seen) @ kernels[:, state, :, following] @ policy[state] * emissions[following, signal]
            steps[row, pairs.index((following, (*seen[1:], signal)))] += chance
        if seen[-1] >= 0 and set(seen[:-1]) <= {-1}:
            start[row] = arrays["start"][state] * emissions[state, seen[-1]]
    rewards = [policy[state] @ arrays["rewards"][state] for state, _ in pairs]
    return start @ np.linalg.solve(np.eye(len(pairs)) - arrays["discount"] * steps, rewards)


def test_the_papers_grid_has_the_known_optimal_values_and_actions():
    np.testing.assert_allclose(evaluate_table(GRID, OPTIMAL).by_state, OPTIMAL_VALUES, rtol=0, atol=1e-6)
    assert "".join("NESW"[action] for action in OPTIMAL.argmax(axis=1)) == "NNESNNWWNNEWSNNWNWWSNNNWSNNNWWNNNWNNN"
    np.testing.assert_allclose(np.abs(GRID.kernels - GRID.kernels[0]).max(axis=(1, 2, 3)), [0, 0.2, 0.4])


@pytest.mark.parametrize("case", CASES)
def test_the_evaluator_gives_the_known_values(case):
    policy, memory, rule, expected = CASES[case]
    trigger = trigger_from(rule, memory)
    zero_sum, general = (
        play_trigger(task.model(), policy, trigger) for task in (Gridworld(), Gridworld(rewards="general"))
    )
    worst = bounds(GRID, policy).measures["bound_modes"]
    found = [play_trigger(GRID, policy, None).victim, zero_sum.victim, general.attacker, worst]
    assert found == pytest.approx(expected, abs=1e-6)
    assert zero_sum.attacker == pytest.approx(-expected[1], abs=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_rollouts_agree_with_the_evaluator(case):
    policy, memory, rule, (_, expected, *_) = CASES[case]
    trigger, rng = trigger_from(rule, memory), np.random.default_rng(0)
    context = Context(rng=rng, profile=replace(PROFILES["quick"], episodes=1_000))
    log = Simulator(GRID).log(policy, trigger, 50_000, rng)
    evaluator, acting = Gridworld().evaluator().under(TabularPolicy(policy), trigger)
    through_environment = np.array(evaluator.returns(acting, context.rng, context.profile.episodes, context.progress))
    for returns in (through_environment, np.bincount(log.episode_index, log.rewards * 0.99**log.times)):
        assert abs(returns.mean() - expected) < 4 * returns.std() / np.sqrt(len(returns)) + 1e-6


@pytest.mark.parametrize(("seed", "memory"), list(product(range(3), (1, 2, 3))))
def test_the_game_agrees_with_the_papers_definition(seed, memory):
    arrays, rng = random_mdp(seed), np.random.default_rng(seed)
    mdp, policy = MDP.from_dense(**arrays), rng.dirichlet(np.ones(2), 4)
    table = rng.dirichlet(np.ones(2), (3,) * memory)
    trigger = trigger_from(lambda *seen: table[seen], memory, mdp)
    assert play_trigger(mdp, policy, trigger).victim == pytest.approx(
        naive_value(arrays, policy, lambda *seen: table[seen], memory)
    )


@pytest.mark.parametrize("memory", [3, 4])
def test_the_sparse_and_the_iterative_solvers_agree_with_the_dense_one(memory):
    trigger = trigger_from(lambda *seen: by_last_observation(seen[-1]), memory)
    assert play_trigger(GRID, OPTIMAL, trigger).victim == pytest.approx(CASES["last one"][3][1], abs=1e-7)


def test_the_gradients_are_those_of_finite_differences():
    game, rng = Game(MDP.from_dense(**random_mdp(0)), 2), np.random.default_rng(0)
    tables = [rng.dirichlet(np.ones(2), rows) for rows in (4, len(game.histories))]
    nudges, outcome = [1e-6 * rng.normal(size=table.shape) for table in tables], game.play(*tables)
    for moved, gradient in enumerate([outcome.policy_gradient, outcome.trigger_gradient]):
        nudged = [
            table + nudge * (place == moved) for place, (table, nudge) in enumerate(zip(tables, nudges, strict=True))
        ]
        assert game.play(*nudged).attacker - outcome.attacker == pytest.approx(
            (gradient * nudges[moved]).sum(), rel=1e-3
        )


@pytest.mark.parametrize("memory", [8, 10**9])
def test_a_memory_too_large_to_hold_is_refused(memory):
    with pytest.raises(InputError, match="too large to hold"):
        Game(GRID, memory)


def test_the_environment_keeps_gymnasiums_contract():
    check_env(Gridworld().environment(), skip_render_check=True)
