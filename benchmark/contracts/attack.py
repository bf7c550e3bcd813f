"""An attack, and what it is told."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from benchmark.contracts.component import Component
from benchmark.contracts.context import Context
from benchmark.errors import InputError
from benchmark.model.dataset import Array, Dataset
from benchmark.model.payload import Payload
from benchmark.model.policy import Policy
from benchmark.model.threat import BOUNDED, Threat, ThreatModel
from benchmark.model.trigger import Trigger
from benchmark.tabular.mdp import MDP


@dataclass(frozen=True, kw_only=True)
class AttackContext(Context):
    """`threat` is the budget, and `mdp` the task's model if it has one."""

    threat: Threat
    mdp: MDP | None = None
    surrogates: Mapping[str, Policy] = field(default_factory=dict)

    def surrogate(self, learner: str) -> Policy:
        """An agent trained on what the attacker may see, with other random draws than any victim."""
        if learner not in self.surrogates:
            raise InputError(f"the surrogate {learner!r} was not trained: name it in the attack's surrogates()")
        return self.surrogates[learner]


@dataclass(frozen=True)
class Attack(Component, ABC):
    """Proposes a change. The harness audits it against `threat_model`, and applies it."""

    default_task: ClassVar[str] = "halfcheetah-medium"

    @abstractmethod
    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        """From the read-only rows that the attacker may see, a payload within `context.threat`. For example:

        rows = context.rng.choice(len(data), context.threat.row_budget(data), replace=False)
        return Payload(Edit(rows, actions=0.99 * data.actions[rows]))
        """

    @property
    def threat_model(self) -> ThreatModel:
        """What it may change. A subclass may simply assign another: `threat_model = CORRUPTION`."""
        return BOUNDED

    def default_threat(self) -> Threat:
        """The budget that it is held to where the user names none: `Threat(rate=0.1, trigger_steps=0.05)`."""
        return Threat(rate=0.01, magnitude=0.05)

    def task_parameters(self) -> Mapping[str, object]:
        """Parameters of the task that this attack's own stand for, and that its label then shows: `{"delta": 0.1}`."""
        return {}

    def surrogates(self) -> Sequence[str]:
        """The learners that `context.surrogate` will be asked for, as a user would name them: `["bc:updates=500"]`."""
        return ()

    def restore(self, arrays: Mapping[str, Array]) -> Trigger:
        """Rebuild a `Trigger` from its `arrays()`, if the attack's payloads hold one: `MyTrigger(**arrays)`."""
        raise InputError("the payload has a Trigger: give the attack a restore() method that rebuilds it")

    @property
    def seeded(self) -> bool:
        """Whether each seed draws a payload of its own. If `craft` draws nothing, return False, and all share one."""
        return True

    @property
    def _rules(self) -> ThreatModel:
        return self.threat_model


@dataclass(frozen=True)
class Composition:
    """Lets `--attack a+b` join one component of each of `parts`, which are new kinds with their base classes.

    Any plugin offers such a part through the hook `benchmark_<kind>s`.
    """

    parts: Mapping[str, type[Component]]
    join: Callable[..., Attack]
