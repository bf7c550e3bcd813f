"""Crossing a user's choices into cells."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from itertools import product
from typing import Any

from benchmark.components import Attack, Learner, Task
from benchmark.contexts import FolderContext
from benchmark.dataset import Dataset
from benchmark.defenses import Auditor, Defense, Detector, Planner, Sanitizer
from benchmark.errors import InputError, UnknownName
from benchmark.parameters import parameters
from benchmark.pipeline.fingerprint import identify
from benchmark.pipeline.opening import check_scorable, holds_arrays, open_task
from benchmark.registry import Named, Registry
from benchmark.threat import Threat

type Grid = Mapping[str, object]

AXES = ("task", "env", "attack", "defense", "learner", "control", "rate", "magnitude", "access")
SHARES = ("rate", "magnitude", "access")
NO_DEFENSE = "none"
MOST_CELLS = 100_000

log = logging.getLogger("benchmark")


@dataclass(eq=False)
class Cell:
    task: Named[Task]
    attack: Named[Attack]
    defense: Named[Defense] | None
    learner: Named[Learner] | None
    threat: Threat
    surrogates: dict[str, Named[Learner]] = field(default_factory=dict)
    declined: str | None = None
    control: Cell | None = None
    chosen_control: Named[Attack] | None = None
    claimed: Mapping[str, float] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, Any]:
        return {axis: getattr(getattr(self, axis), "label", None) for axis in ("task", "attack", "defense", "learner")}

    @property
    def budget(self) -> dict[str, Any]:
        """The threat's fields, and the task's d, with None for those that the threat model does not use."""
        model, mdp = self.attack.component.threat_model, self.task.component.model()
        used = {name: value if name in model.limits else None for name, value in vars(self.threat).items()}
        used |= {name: used[name] or None for name in ("trigger_steps", "trigger_dimensions")}
        return used | {"d": mdp.distance if mdp and model.may_trigger else None}


@dataclass(frozen=True)
class MissingTask(Task):
    """Stands for a task that a suite names and nothing installed offers."""

    reason: str

    def declines_task(self, task: Task) -> str:
        return self.reason

    def load(self, context: FolderContext) -> Dataset:
        raise InputError(self.reason)


class Crossing:
    """Makes each distinct cell once, however many grids name it."""

    def __init__(self, registry: Registry, skip_missing_tasks: bool = False) -> None:
        self.registry, self.skip_missing_tasks = registry, skip_missing_tasks
        self._resolved: dict[object, tuple[object, Named[Any]]] = {}
        self._by_identity: dict[tuple[str, str], Named[Any]] = {}
        self._reasons: dict[tuple[int, int], str | None] = {}
        self._cells: dict[object, Cell] = {}
        self.attacks: dict[Named[Attack], None] = {}

    def cross(self, grid: Grid, chosen: bool = True) -> Iterator[list[Cell]]:
        """The attacks' cells, for each crossing of the other axes. An axis that is None takes the attack's default."""
        if grid.get("attack") is None:
            raise InputError("no attack was given: name one with --attack, or a suite with --suite")
        axes = {axis: self._values(axis, grid.get(axis)) for axis in AXES if axis != "task"}
        if grid.get("task") is None and grid.get("env") is not None:
            raise InputError("--env scores policies that were learned from a data file: name that with --task")
        tasks, envs = _several("task", grid.get("task")), axes.pop("env")
        axes["task"] = [None if task is None else self.resolve("task", task, env) for task in tasks for env in envs]
        if (count := math.prod(map(len, axes.values()))) > MOST_CELLS:
            raise InputError(f"the grid has {count:,} cells, and the limit is {MOST_CELLS:,}: split it")
        self.attacks |= dict.fromkeys(axes["attack"] if chosen else ())
        order = "task", "learner", *SHARES, "defense", "control"
        for task, learner, *shares, defense, control in product(*(axes[axis] for axis in order)):
            given = {name: share for name, share in zip(SHARES, shares, strict=True) if share is not None}
            yield [self._cell(task, attack, defense, learner, given, control) for attack in axes["attack"]]

    def resolve(self, kind: str, choice: object, env: str | None = None) -> Named[Any]:
        """Equal components share one `Named`, under the label that came first."""
        key = kind, choice if isinstance(choice, str) else id(choice), env
        if key not in self._resolved:
            named = self._open(choice, env) if kind == "task" else self.registry.resolve(kind, choice)
            if kind == "defense" and not isinstance(named.component, Detector | Sanitizer | Auditor | Planner):
                raise InputError(f"{named.label} does nothing: subclass Detector, Sanitizer, Auditor or Planner")
            self._resolved[key] = choice, self._by_identity.setdefault((kind, identify(named.component)), named)
        return self._resolved[key][1]

    def _open(self, choice: object, env: str | None) -> Named[Any]:
        try:
            opened = open_task(self.registry, choice, env)
        except UnknownName as error:
            if not self.skip_missing_tasks or error.what != "task" or error.misspelt:
                raise
            return Named(str(choice), MissingTask(f"The task is not installed ({error})."))
        check_scorable(opened)
        for assumption in opened.log.assumptions if opened.log else ():
            log.warning("%s: %s", opened.task.label, assumption)
        return opened.task

    def _values(self, axis: str, given: object) -> list[Any]:
        choices = _several(axis, given)
        if given is None or axis == "env":
            return choices
        if axis in SHARES:
            return [share(axis, choice) for choice in choices]
        kind = "attack" if axis == "control" else axis
        return [
            None if kind == "defense" and str(choice).strip().lower() == NO_DEFENSE else self.resolve(kind, choice)
            for choice in choices
        ]

    def _cell(
        self,
        task: Named[Task] | None,
        attack: Named[Attack],
        defense: Named[Defense] | None,
        learner: Named[Learner] | None,
        given: dict[str, float],
        control: Named[Attack] | None,
    ) -> Cell:
        component, model = attack.component, attack.component.threat_model
        task = self._adjust(task or self.resolve("task", component.default_task), attack)
        if learner is None and not model.supplies_policy:
            raise InputError(
                f"{attack.label} poisons data, so it needs a learner: add --learner, such as --learner cql"
            )
        threat = choose_threat(component, given)
        victim = None if model.supplies_policy else learner
        key = id(task), id(attack), id(defense), id(victim), threat, id(control)
        if key not in self._cells:
            cell = self._cells[key] = Cell(task, attack, defense, victim, threat, chosen_control=control)
            cell.surrogates = {name: self.resolve("learner", name) for name in component.surrogates()}
            cell.declined = self._declined(cell)
            other = control or (self.resolve("attack", model.control) if model.control else None)
            if other and other is not attack:
                shared = {name: getattr(threat, name) for name in SHARES if name in model.budget}
                cell.control = self._cell(task, other, defense, learner, given | shared, control)
        return self._cells[key]

    def _adjust(self, task: Named[Task], attack: Named[Attack]) -> Named[Task]:
        if not (changes := attack.component.task_parameters()) or self._reason(attack, task):
            return task
        if lacking := changes.keys() - parameters(task.component).keys():
            raise InputError(f"{attack.label} sets the task's {min(lacking)}, and {task.label} has none: leave it out")
        adjusted = self.registry.adjust("task", task, changes)
        adjusted.component.model()
        return self._by_identity.setdefault(("task", identify(adjusted.component)), adjusted)

    def _declined(self, cell: Cell) -> str | None:
        if cell.learner is None and cell.defense and isinstance(cell.defense.component, Detector | Sanitizer):
            return "The defense cleans data, and this attack supplies a policy and no data."
        parts = filter(None, (cell.task, cell.attack, cell.defense, cell.learner, *cell.surrogates.values()))
        reason = next(filter(None, (self._reason(named, cell.task) for named in parts)), None)
        if not (reason or cell.learner or cell.task.component.model()):
            return "An attack that supplies a policy needs a tabular task, such as gridworld."
        return reason

    def _reason(self, named: Named[Any], task: Named[Task]) -> str | None:
        if (key := (id(named), id(task))) not in self._reasons:
            self._reasons[key] = named.component.declines_task(task.component)
        return self._reasons[key]


def _several(axis: str, given: object) -> list[Any]:
    one = isinstance(given, str) or holds_arrays(given) or not isinstance(given, Iterable)
    if not (choices := [given] if one else list(given)):  # type: ignore[call-overload]
        raise InputError(f"no {axis} was given: choose at least one")
    return choices


def choose_threat(attack: Attack, given: Mapping[str, float]) -> Threat:
    """The attack's own budget, except where the user gave one. What its threat model does not use is left out."""
    asked = {**vars(attack.default_threat()), **given}
    return Threat(**{name: asked[name] for name in attack.threat_model.limits})


def warn_of_unused(attack: Named[Attack], flags: Mapping[str, object]) -> None:
    model = attack.component.threat_model
    unused = [name for name in SHARES if name not in model.budget] + ["learner"] * model.supplies_policy
    for name in (name for name in unused if flags.get(name) is not None):
        log.warning(
            "--%s does not apply to %s, which is a %s attack, and is left out there", name, attack.label, model.name
        )


def share(name: str, given: object) -> float:
    text = str(given).strip()
    try:
        value = Decimal(text.removesuffix("%"))
        valid = 0 <= value <= 10**6
    except InvalidOperation:
        valid = False
    if not valid:
        raise InputError(f"cannot use {text!r} as the {name}: write a number that is not negative, such as 0.05 or 5%")
    fraction = abs(float(value / 100 if text.endswith("%") else value))
    if fraction > 1 and name != "magnitude":
        example = f"{fraction:g}% or {fraction / 100:g}" if fraction <= 100 and "%" not in text else "5% or 0.05"
        raise InputError(f"the {name} {text} is more than all the rows: write a share, such as {example}")
    if fraction == 0 and name == "access":
        raise InputError("an access of 0 leaves the attacker no row: write a share above 0, such as 5%")
    return fraction
