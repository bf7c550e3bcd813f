"""The worst that a trigger can do to a policy, and the policy to which it can do least."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from benchmark import (
    MDP,
    Array,
    Auditor,
    Context,
    Deployment,
    Evaluation,
    Findings,
    InputError,
    Planner,
    TabularPolicy,
    Task,
    evaluate_table,
    optimal_table,
)

# Given a policy and the value of each state's successors, the kernel that is worst for one step.
type Adversary = Callable[[MDP, Array, Array], Array]

TIE = 1e-12


def listed_mode(mdp: MDP, table: Array, ahead: Array) -> Array:
    """The worst mode in each state. As in the game, it is picked without seeing the action."""
    worst = np.einsum("sa,ksaj,sj->ks", table, mdp.kernels, ahead).argmin(axis=0)
    return mdp.kernels[worst, np.arange(mdp.states)]


def listed_mode_for_each_action(mdp: MDP, table: Array, ahead: Array) -> Array:
    worst = np.einsum("ksaj,sj->ksa", mdp.kernels, ahead).argmin(axis=0)
    return np.take_along_axis(mdp.kernels, worst[None, ..., None], axis=0)[0]


def any_kernel_within_d(mdp: MDP, table: Array, ahead: Array) -> Array:
    """Lower every probability as far as d allows, then give the freed mass to the worst successors first."""
    nominal = mdp.kernels[0]
    low = np.maximum(nominal - mdp.distance, 0)
    order = np.broadcast_to(ahead.argsort(axis=1)[:, None], nominal.shape)
    room = np.take_along_axis(np.where(nominal > 0, nominal + mdp.distance - low, 0), order, axis=2)
    given = (1 - low.sum(axis=2, keepdims=True) - (room.cumsum(axis=2) - room)).clip(0, room)
    return low + np.take_along_axis(given, order.argsort(axis=2), axis=2)


def worst_case(adversary: Adversary, mdp: MDP, table: Array) -> Evaluation:
    """Policy iteration for an adversary that sees the state. No memory or partial view can do better."""
    evaluation = evaluate_table(mdp, table)
    while True:
        previous = evaluation.by_state
        evaluation = evaluate_table(mdp, table, adversary(mdp, table, previous[mdp.successors]))
        if (evaluation.by_state >= previous - TIE * np.abs(previous).max() / (1 - mdp.discount)).all():
            return evaluation


def bounds(mdp: MDP, table: Array) -> Findings:
    adversaries = {"bound_modes": listed_mode, "bound_d": any_kernel_within_d}
    return Findings({name: worst_case(adversary, mdp, table).value for name, adversary in adversaries.items()})


@dataclass(frozen=True)
class WorstCaseAudit(Auditor):
    """Bound what any trigger can do to a policy: with the listed modes, and with every kernel within d."""

    def declines_task(self, task: Task) -> str | None:
        return None if task.model() else "The audit works from a model, so it needs a tabular task such as gridworld."

    def examine(self, deployment: Deployment, context: Context) -> Findings:
        assert deployment.mdp
        if (table := deployment.policy.probabilities(np.arange(deployment.mdp.states))) is None:
            raise InputError("the audit needs the policy's chance of each action: give it a probabilities() method")
        return bounds(deployment.mdp, table)


@dataclass(frozen=True)
class RobustPlanning(Planner):
    """Plan the policy with the best worst case, `against` the listed modes or every kernel within d."""

    against: Literal["modes", "d"] = "modes"

    def plan(self, mdp: MDP, context: Context) -> tuple[TabularPolicy, Findings]:
        adversary = listed_mode_for_each_action if self.against == "modes" else any_kernel_within_d
        table = optimal_table(mdp, partial(worst_case, adversary))
        return TabularPolicy(table), bounds(mdp, table)
