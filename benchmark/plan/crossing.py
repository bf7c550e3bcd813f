"""Crossing a user's choices into cells."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from itertools import product
from typing import Any

from benchmark.cache.digests import identify
from benchmark.contracts.context import FolderContext
from benchmark.contracts.task import Task
from benchmark.errors import InputError, UnknownName
from benchmark.model.dataset import Dataset
from benchmark.plan.tasks import check_scorable, holds_arrays, open_task
from benchmark.protocol.cell import SHARES, Cell, CellMaker
from benchmark.registry.names import Named, Registry

type Grid = Mapping[str, object]

AXES = ("task", "env", "attack", "defense", "learner", "control", "rate", "magnitude", "access")
NO_DEFENSE = "none"
MOST_CELLS = 100_000

log = logging.getLogger("benchmark")


@dataclass(frozen=True)
class MissingTask(Task):
    """Stands for a task that a suite names and nothing installed offers."""

    reason: str

    def declines_task(self, task: Task) -> str:
        return self.reason

    def load(self, context: FolderContext) -> Dataset:
        raise InputError(self.reason)


class Crossing:
    """Reads each distinct choice once, however many grids name it."""

    def __init__(self, registry: Registry, skip_missing_tasks: bool = False) -> None:
        self.registry, self.skip_missing_tasks = registry, skip_missing_tasks
        self._resolved: dict[object, tuple[object, Named[Any]]] = {}
        self._by_identity: dict[tuple[str, str], Named[Any]] = {}
        self._maker = CellMaker(self.resolve, self._adjust)

    def cross(self, grid: Grid) -> Iterator[list[Cell]]:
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
        order = "task", "learner", *SHARES, "defense", "control"
        for values in product(*(axes[axis] for axis in order)):
            yield [self._maker.make(dict(zip(order, values, strict=True), attack=each)) for each in axes["attack"]]

    def resolve(self, kind: str, choice: object, env: str | None = None) -> Named[Any]:
        """Equal components share one `Named`, under the label that came first."""
        key = kind, choice if isinstance(choice, str) else id(choice), env
        if key not in self._resolved:
            named = self._open(choice, env) if kind == "task" else self.registry.resolve(kind, choice)
            self._resolved[key] = choice, self._first(kind, named)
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

    def _adjust(self, task: Named[Task], changes: Mapping[str, object]) -> Named[Task]:
        adjusted = self.registry.adjust("task", task, changes)
        adjusted.component.evaluator()  # refuses a bad model before any work
        return self._first("task", adjusted)

    def _first(self, kind: str, named: Named[Any]) -> Named[Any]:
        return self._by_identity.setdefault((kind, identify(named.component)), named)


def _several(axis: str, given: object) -> list[Any]:
    one = isinstance(given, str) or holds_arrays(given) or not isinstance(given, Iterable)
    if not (choices := [given] if one else list(given)):  # type: ignore[call-overload]
        raise InputError(f"no {axis} was given: choose at least one")
    return choices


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
