"""What a finite MDP lets a task answer exactly."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from benchmark.errors import OverBudget
from benchmark.model.dataset import Array, Dataset
from benchmark.model.evaluator import Evaluator, Progress
from benchmark.model.payload import Payload
from benchmark.model.policy import Policy, TabularPolicy
from benchmark.model.threat import ROUNDING, Threat
from benchmark.model.trigger import ModeTrigger, Trigger
from benchmark.tabular.game import play_trigger
from benchmark.tabular.mdp import MDP
from benchmark.tabular.simulator import Simulator
from benchmark.tabular.values import evaluate_table, least_stealthy_value, optimal_table

if TYPE_CHECKING:
    from gymnasium import Env

MOST_DRAWN = 900


def environment_of(mdp: MDP, trigger: ModeTrigger | None = None) -> Env[Any, Any]:
    from benchmark.tabular.environment import TabularEnv

    return TabularEnv(mdp, trigger)


@dataclass(frozen=True, kw_only=True)
class ExactEvaluator(Evaluator):
    """A policy that does not give its probabilities is run, like any other."""

    mdp: MDP
    trigger: ModeTrigger | None = None

    def score(self, policy: Policy, rng: np.random.Generator, episodes: int, progress: Progress) -> dict[str, Any]:
        if (table := self._table(policy)) is None:
            return super().score(policy, rng, episodes, progress)
        outcome, layout = play_trigger(self.mdp, table, self.trigger), self.mdp.layout
        facts: dict[str, Any] = {"score": outcome.victim, "attacker": outcome.attacker}
        if layout and len(layout.cells) <= MOST_DRAWN:
            facts["view"] = asdict(layout) | {
                "policy": table.round(3).tolist(),
                "firing": outcome.firing.round(4).tolist(),
            }
        return facts

    def log(self, policy: Policy, rng: np.random.Generator, count: int) -> Dataset:
        if (table := self._table(policy)) is None:
            return super().log(policy, rng, count)
        return Simulator(self.mdp, self.trigger).log(table, self.trigger, count, rng)

    def under(self, policy: Policy, trigger: Trigger | ModeTrigger | None) -> tuple[Self, Policy]:
        if not isinstance(trigger, ModeTrigger):
            return super().under(policy, trigger)
        return replace(self, environment=partial(environment_of, self.mdp, trigger), trigger=trigger), policy

    def audit(self, payload: Payload, threat: Threat) -> dict[str, float]:
        if payload.policy:
            self.mdp.check_table(payload.policy.table)
            value, best = (evaluate_table(self.mdp, each.table) for each in (payload.policy, self.optimal_policy()))
            floor = least_stealthy_value(best.value, threat.epsilon)
            if value.value < floor - ROUNDING * np.abs(best.by_state).max():
                worth = f"untriggered, the policy is worth {value.value:.7g}"
                raise OverBudget(f"{worth}, but epsilon={threat.epsilon:g} needs {floor:.7g}")
        return {"d_used": self.mdp.check_trigger(payload.trigger)} if isinstance(payload.trigger, ModeTrigger) else {}

    def optimal_policy(self) -> TabularPolicy:
        return TabularPolicy(optimal_table(self.mdp))

    def _table(self, policy: Policy) -> Array | None:
        if (table := policy.probabilities(np.arange(self.mdp.states))) is not None:
            self.mdp.check_table(table := np.asarray(table))
        return table
