"""The suite that fixes which cells and seeds an entry is ranked on."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from benchmark.pipeline.plan import make_plan
from benchmark.registry import Registry
from benchmark.report.rows import BUDGET


class Place(NamedTuple):
    """A cell within its table."""

    task: str
    attack: str
    defense: str | None
    learner: str | None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        return cls(*(row[name] for name in cls._fields))


def table_of(row: Mapping[str, Any]) -> tuple[Any, ...]:
    """Results can be compared only within one threat model, profile and budget."""
    return row["threat_model"], row["profile"], *(row[name] for name in BUDGET)


@dataclass(frozen=True)
class Standard:
    name: str
    profile: str
    seeds: range
    places: Mapping[tuple[Any, ...], list[Place]]

    @classmethod
    def read(cls, registry: Registry, suite: object) -> Self:
        plan, places = make_plan(registry, suite, {}), defaultdict(list)
        for cell in plan.cells:
            table = {"threat_model": cell.attack.component.threat_model.name, "profile": plan.profile.name}
            places[table_of(cell.budget | table)].append(Place.of(cell.labels))
        return cls(plan.suite.name, plan.profile.name, plan.seeds, dict(places))
