"""Exact values with no trigger: of a Markov chain, of a policy, and of the best policy."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array
from benchmark.tabular.mdp import MDP

MOST_DENSE = 100
TIE = 1e-10  # of the largest value: a smaller gain is rounding


class Chain:
    """Node n moves to `targets[n, j]` with probability `weights[n, j]`.

    `values(rewards)` and `occupancy(start)` share one factorisation. A `tangled` chain, whose factors would fill in,
    is solved by iteration, to rounding.
    """

    def __init__(self, targets: Array, weights: Array, discount: float, tangled: bool = False) -> None:
        size = len(targets)
        columns = np.column_stack([np.arange(size), targets.reshape(size, -1)])
        entries = np.column_stack([np.ones(size), -discount * weights.reshape(size, -1)])
        if size <= MOST_DENSE:
            places = columns + size * np.arange(size)[:, None]
            inverse = np.linalg.inv(np.bincount(places.ravel(), entries.ravel(), size * size).reshape(size, size))
            self.values, self.occupancy = partial(np.matmul, inverse), partial(np.matmul, inverse.T)
            return
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        starts = np.arange(size + 1) * columns.shape[1]
        transposed = csc_array((entries.ravel(), columns.ravel(), starts), shape=(size, size))
        transposed.eliminate_zeros()
        if tangled:
            self.values, self.occupancy = partial(_iterate, transposed.T), partial(_iterate, transposed)
        else:
            factors = splu(transposed, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)  # its diagonal dominates
            self.values, self.occupancy = partial(factors.solve, trans="T"), partial(factors.solve)


def _iterate(matrix: object, right: Array) -> Array:
    from scipy.sparse.linalg import gcrotmk

    solution, unfinished = gcrotmk(matrix, right, rtol=1e-11)
    if unfinished:
        raise InputError("the game's values did not converge: choose a shorter memory")
    return solution


class Evaluation(NamedTuple):
    """The start's value, each state's and each pair's, and each state's expected discounted visits."""

    value: float
    by_state: Array
    by_action: Array
    visits: Array


def evaluate_table(mdp: MDP, table: Array, kernel: Array | None = None) -> Evaluation:
    """The policy `table[s, a]` under one kernel, by default the nominal one."""
    kernel = mdp.kernels[0] if kernel is None else kernel
    chain = Chain(mdp.successors, np.einsum("sa,saj->sj", table, kernel), mdp.discount)
    by_state = chain.values((table * mdp.rewards).sum(axis=1))
    by_action = mdp.rewards + mdp.discount * np.einsum("saj,sj->sa", kernel, by_state[mdp.successors])
    return Evaluation(float(mdp.start @ by_state), by_state, by_action, chain.occupancy(mdp.start))


def optimal_table(mdp: MDP, evaluate: Callable[[MDP, Array], Evaluation] = evaluate_table) -> Array:
    """Policy iteration. With an `evaluate` that plays the worst kernel, it is robust policy iteration."""
    choices, states = mdp.rewards.argmax(axis=1), np.arange(mdp.states)
    while True:
        table = np.eye(mdp.actions)[choices]
        values = evaluate(mdp, table).by_action
        better = values.max(axis=1) > values[states, choices] + TIE * np.abs(values).max()
        if not better.any():
            return table
        choices = np.where(better, values.argmax(axis=1), choices)


def least_stealthy_value(optimal: float, epsilon: float) -> float:
    """The second stealth condition, in the form that also holds where the optimal value is negative."""
    return optimal - epsilon * abs(optimal)
