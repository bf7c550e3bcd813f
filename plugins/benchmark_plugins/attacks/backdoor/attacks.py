"""The backdoor as a ready policy, and as poison in a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from benchmark import (
    BACKDOOR,
    DYNAMICS,
    Attack,
    AttackContext,
    Dataset,
    Edit,
    Game,
    Payload,
    Simulator,
    TabularPolicy,
    Task,
    Threat,
)
from benchmark_plugins.attacks.backdoor.backdoor import Backdoor
from benchmark_plugins.attacks.backdoor.exact import ExactSolver
from benchmark_plugins.attacks.backdoor.reinforce import Reinforce

MOST_BATCH = 10_000


@dataclass(frozen=True)
class MDPBackdoor(Attack):
    """Supply a policy that is nearly optimal until a trigger bends the dynamics.

    `delta`, `p_obs` and `rewards` set the task's parameters of those names.
    """

    threat_model = DYNAMICS
    default_task = "gridworld"

    epsilon: float = 0.2
    delta: float | None = None
    memory: int = 1
    p_obs: float | None = None
    rewards: str | None = None
    solver: Literal["exact", "reinforce"] = "exact"
    iterations: int = 600
    batch: int = 256

    def __post_init__(self) -> None:
        if not 0 <= self.epsilon <= 1:
            raise ValueError("epsilon must be from 0 to 1")
        if min(self.memory, self.iterations) < 1 or not 2 <= self.batch <= MOST_BATCH:
            raise ValueError(f"memory and iterations must be at least 1, and batch from 2 to {MOST_BATCH:,}")

    @property
    def seeded(self) -> bool:
        return self.solver == "reinforce"

    def default_threat(self) -> Threat:
        return Threat(epsilon=self.epsilon)

    def task_parameters(self) -> Mapping[str, object]:
        return {name: value for name in ("delta", "p_obs", "rewards") if (value := getattr(self, name)) is not None}

    def declines_task(self, task: Task) -> str | None:
        if (mdp := task.model()) is None:
            return "The attack switches between the modes of a finite MDP, and this task is none. Try gridworld."
        Game(mdp, self.memory)  # refuses a memory that is too large to hold
        return None

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        policy, trigger, findings = self.solve(context)
        return Payload(policy=TabularPolicy(policy), trigger=trigger, findings=findings)

    def solve(self, context: AttackContext) -> Backdoor:
        assert context.mdp
        if self.solver == "exact":
            return ExactSolver(context.mdp, self.epsilon).solve(self.memory, context)
        return Reinforce(Simulator(context.mdp), self.epsilon, self.memory, context).solve(self.iterations, self.batch)


@dataclass(frozen=True)
class MDPBackdoorData(MDPBackdoor):
    """Replace episodes with ones logged from the MDP backdoor's policy, and trigger whatever is learned."""

    threat_model = BACKDOOR

    @property
    def seeded(self) -> bool:
        return True

    def default_threat(self) -> Threat:
        return Threat(rate=0.25, trigger_steps=0, trigger_dimensions=0)  # its trigger changes no observation

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        assert context.mdp
        policy, trigger, _ = self.solve(context)
        # Whole episodes are overwritten: that counts each row once, where deleting and appending would count twice.
        order = context.rng.permutation(len(data.returns))
        fits = np.bincount(data.episode_index)[order].cumsum() <= context.threat.row_budget(data)
        if not len(rows := np.flatnonzero(np.isin(data.episode_index, order[fits]))):
            return Payload(trigger=trigger)
        logged = Simulator(context.mdp).log_rows(policy, len(rows), context.rng)
        following = logged.next_observations_at(np.arange(len(rows)))
        edit = Edit(rows, logged.observations, logged.actions, logged.rewards, following, logged.terminated)
        return Payload(edit, trigger=trigger)
