"""A cell: one task, attack, defense, learner and budget, and the rules that say which go together."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from benchmark.cache.store import Entry
from benchmark.contracts.attack import Attack
from benchmark.contracts.defense import Auditor, Detector, Planner, Sanitizer
from benchmark.contracts.learner import Learner
from benchmark.contracts.task import Task
from benchmark.errors import InputError
from benchmark.model.threat import TRIGGER_BUDGET, UNATTACKED, Threat
from benchmark.registry.names import Named
from benchmark.registry.parameters import parameters

SHARES = ("rate", "magnitude", "access")

log = logging.getLogger("benchmark")


@dataclass(eq=False)
class Cell:
    task: Named[Task]
    attack: Named[Attack]
    defense: Named[Any] | None
    learner: Named[Learner] | None
    threat: Threat
    surrogates: dict[str, Named[Learner]]
    chosen_control: Named[Attack] | None
    control: Cell | None = None
    claimed: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.learners = [named for named in (self.learner, *self.surrogates.values()) if named]
        self.parts: list[Named[Any]] = [*filter(None, (self.task, self.attack, self.defense)), *self.learners]
        # The defense, in whichever of its roles it has.
        self.detector, self.cleaner, self.planner, self.auditor = (
            self.defense if self.defense and isinstance(self.defense.component, role) else None
            for role in (Detector, Detector | Sanitizer, Planner, Auditor)
        )
        if self.defense and not (self.cleaner or self.planner or self.auditor):
            raise InputError(f"{self.defense.label} does nothing: subclass Detector, Sanitizer, Auditor or Planner")
        self.declined = next(filter(None, (declines(named, self.task) for named in self.parts)), None)
        if not self.learner and self.cleaner:
            self.declined = "The defense cleans data, and this attack supplies a policy and no data."
        elif not (self.declined or self.learner or self.budget["d"] is not None):
            self.declined = "An attack that supplies a policy needs a tabular task, such as gridworld."

    @property
    def labels(self) -> dict[str, Any]:
        return {axis: getattr(getattr(self, axis), "label", None) for axis in ("task", "attack", "defense", "learner")}

    @property
    def threat_model(self) -> str:
        return self.attack.component.threat_model.name

    @property
    def budget(self) -> dict[str, Any]:
        """The threat's fields, and the task's d, with None for those that the threat model does not use."""
        model = self.attack.component.threat_model
        used = {name: value if name in model.limits else None for name, value in vars(self.threat).items()}
        used |= {name: used[name] or None for name in TRIGGER_BUDGET}
        return used | {"d": self.task.component.evaluator().distance if model.may_trigger else None}

    @property
    def may_edit(self) -> bool:
        """A dry run has no payloads, and would otherwise count the clean agents of `--attack none` twice."""
        return self.attack.component.threat_model is not UNATTACKED

    def has_trigger(self, payloads: Iterable[Entry]) -> bool:
        """A dry run may have no payloads to look at."""
        return any(each.facts.get("triggers", self.attack.component.threat_model.may_trigger) for each in payloads)


@dataclass
class CellMaker:
    """Makes each distinct cell once. `resolve(kind, name)` and `adjust(task, parameters)` give components."""

    resolve: Callable[[str, object], Named[Any]]
    adjust: Callable[[Named[Task], Mapping[str, object]], Named[Task]]
    _cells: dict[object, Cell] = field(default_factory=dict)

    def make(self, chosen: Mapping[str, Any]) -> Cell:
        """From a value for each axis, of which None takes the attack's default."""
        attack, control = chosen["attack"], chosen["control"]
        model, task = attack.component.threat_model, self._task(chosen["task"], attack)
        if chosen["learner"] is None and not model.supplies_policy:
            raise InputError(
                f"{attack.label} poisons data, so it needs a learner: add --learner, such as --learner cql"
            )
        threat = choose_threat(attack.component, chosen)
        choices = task, attack, chosen["defense"], None if model.supplies_policy else chosen["learner"], threat
        if (choices, control) not in self._cells:
            surrogates = {name: self.resolve("learner", name) for name in attack.component.surrogates()}
            cell = self._cells[choices, control] = Cell(*choices, surrogates, control)
            other = control or (self.resolve("attack", model.control) if model.control else None)
            if other and other is not attack:
                shared = {name: getattr(threat, name) for name in SHARES if name in model.budget}
                cell.control = self.make({**chosen, **shared, "task": task, "attack": other})
        return self._cells[choices, control]

    def _task(self, chosen: Named[Task] | None, attack: Named[Attack]) -> Named[Task]:
        task = chosen or self.resolve("task", attack.component.default_task)
        if not (changes := attack.component.task_parameters()) or declines(attack, task):
            return task
        if lacking := changes.keys() - parameters(task.component).keys():
            raise InputError(f"{attack.label} sets the task's {min(lacking)}, and {task.label} has none: leave it out")
        return self.adjust(task, changes)


@lru_cache(maxsize=1024)
def declines(named: Named[Any], task: Named[Task]) -> str | None:
    return named.component.declines_task(task.component)


def choose_threat(attack: Attack, given: Mapping[str, Any]) -> Threat:
    """The attack's own budget, except where the user gave one. What its threat model does not use is left out."""
    asked = vars(attack.default_threat()) | {name: given[name] for name in SHARES if given.get(name) is not None}
    return Threat(**{name: asked[name] for name in attack.threat_model.limits})


def warn_of_unused(attack: Named[Attack], flags: Mapping[str, object]) -> None:
    model = attack.component.threat_model
    unused = [name for name in SHARES if name not in model.budget] + ["learner"] * model.supplies_policy
    for name in (name for name in unused if flags.get(name) is not None):
        log.warning(
            "--%s does not apply to %s, which is a %s attack, and is left out there", name, attack.label, model.name
        )
