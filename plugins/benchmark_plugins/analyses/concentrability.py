"""How well data covers a policy (CSDPC, section 3.2). As in the paper, a supremum is over what the data holds."""

from typing import NamedTuple

import numpy as np

from benchmark import MDP, Array, Dataset, evaluate_table
from benchmark_plugins.patterns.patterns import Patterns


class Coefficients(NamedTuple):
    """C of equation 1, C_τ of equation 3, and the largest π/μ of one step, whose power bounds C_τ in equation 5.

    The last two are the policy's mass on steps, and on sequences, that the data lacks and the suprema so leave out.
    """

    concentrability: float
    sequence_concentrability: float
    step_ratio: float
    missing_steps: float
    missing_sequences: float


class Visits(NamedTuple):
    """A log's patterns, with the unit, the weight and the end flag of each row and the first row of each window."""

    patterns: Patterns
    weights: Array
    ends: Array
    starts: Array


def estimate(policy: Visits, data: Visits) -> Coefficients:
    """Over units and patterns, from rollouts. A step's ratio compares the chances of the next unit, given this one."""
    units, missing_units = _compare(policy.patterns.sequence, policy.weights, data.patterns.sequence)
    patterns, missing_patterns = _compare(policy.patterns.codes, policy.weights[policy.starts], data.patterns.codes)
    ours, theirs = _next_unit_chances(policy), _next_unit_chances(data)
    return Coefficients(units, patterns, float(_ratio(ours, theirs).max()), missing_units, missing_patterns)


def exact(mdp: MDP, policy: Array, data: Dataset, length: int) -> Coefficients:
    """Over states and actions, from the model. Like data, the occupancy leaves out the states that end an episode."""
    occupancy = (evaluate_table(mdp, policy).visits * ~mdp.absorbing)[:, None] * policy
    occupancy = np.where(occupancy > 1e-12, occupancy / occupancy.sum(), 0)
    counts = np.zeros(policy.shape)
    np.add.at(counts, (data.observations, data.actions), 1)
    reached = occupancy.sum(axis=1) > 0
    steps = _ratio(policy, _ratio(counts, counts.sum(axis=1, keepdims=True))) * reached[:, None]
    # Equation 4's product and the chance of staying inside the data, over ever longer sequences.
    largest, inside = np.ones(mdp.states), np.ones(mdp.states)
    for _ in range(length):
        ahead = ((mdp.kernels[0] > 0) * largest[mdp.successors][:, None]).max(axis=2)
        stays = (policy * (counts > 0) * np.einsum("saj,sj->sa", mdp.kernels[0], inside[mdp.successors])).sum(axis=1)
        largest, inside = np.where(mdp.absorbing, 1, (steps * ahead).max(axis=1)), np.where(mdp.absorbing, 1, stays)
    return Coefficients(
        float(_ratio(occupancy, counts / len(data)).max()),
        float(largest[reached].max()),
        float(steps.max()),
        float(occupancy[counts == 0].sum()),
        float(occupancy.sum(axis=1) @ (1 - inside).round(12)),
    )


def _compare(visited: Array, weights: Array, logged: Array) -> tuple[float, float]:
    """The largest ratio of the policy's share to the data's, and the policy's share of what the data lacks."""
    kinds, kind = np.unique(visited, return_inverse=True)
    logged, ours = np.sort(logged), np.bincount(kind, weights) / weights.sum()
    theirs = (logged.searchsorted(kinds, "right") - logged.searchsorted(kinds)) / len(logged)
    return float(_ratio(ours, theirs).max()), float(ours[theirs == 0].sum())


def _next_unit_chances(visits: Visits) -> Array:
    units, size = visits.patterns.sequence.astype(np.int64), visits.patterns.clusters
    counts = np.bincount((units[:-1] * size + units[1:])[~visits.ends[:-1]], minlength=size * size).reshape(size, size)
    return _ratio(counts, counts.sum(axis=1, keepdims=True))


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
