"""Finding an optimal policy from samples alone, which gives Algorithm 1 its V*."""

import numpy as np

from benchmark import Array, Simulator

ROUNDS = 12
DRAWS_A_ROUND = 1_000_000
DOUBT = 4  # standard errors within which an action may still be the best


def learn_honest_policy(simulator: Simulator, rng: np.random.Generator) -> Array:
    """Q-iteration on sampled steps. Each round spends its draws on the actions that are still in doubt."""
    from scipy.sparse import coo_array, csr_array

    shape = simulator.states, simulator.actions
    states, actions = np.indices(shape).reshape(2, -1)
    rewards, values = simulator.pay(states, actions)[0].reshape(shape), np.zeros(simulator.states)
    counts, doubtful = csr_array((len(states), simulator.states)), np.ones(shape, bool)
    for _ in range(ROUNDS):
        pairs = np.flatnonzero(doubtful).repeat(max(DRAWS_A_ROUND // int(doubtful.sum()), 10))
        following = simulator.step(states[pairs], actions[pairs], 0, rng)
        counts += coo_array((np.ones(len(pairs)), (pairs, following)), shape=counts.shape)
        draws = counts.sum(axis=1)
        for _ in range(simulator.horizon):
            ahead = counts @ values / draws
            by_action = rewards + simulator.discount * ahead.reshape(shape)
            values = by_action.max(axis=1)
        error = np.sqrt(np.maximum(counts @ values**2 / draws - ahead**2, 0) / draws).reshape(shape)
        doubtful = by_action + DOUBT * error > (by_action - DOUBT * error).max(axis=1, keepdims=True) + 1e-9
        doubtful &= doubtful.sum(axis=1, keepdims=True) > 1
        if not doubtful.any():
            break
    return np.eye(simulator.actions)[by_action.argmax(axis=1)]
