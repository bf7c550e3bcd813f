"""The suite that fixes which cells and seeds an entry is ranked on."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from benchmark.plan.plan import make_plan
from benchmark.registry.names import Registry
from benchmark.report.results import BUDGET


class Place(NamedTuple):
    """A cell within its table."""

    task: str
    attack: str
    defense: str | None
    learner: str | None

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> Self:
        return cls(*(result[name] for name in cls._fields))


def table_of(result: Mapping[str, Any]) -> tuple[Any, ...]:
    """Results can be compared only within one threat model, profile and budget."""
    return result["threat_model"], result["profile"], *(result[name] for name in BUDGET)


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
            table = {"threat_model": cell.threat_model, "profile": plan.profile.name}
            places[table_of(cell.budget | table)].append(Place.of(cell.labels))
        return cls(plan.suite.name, plan.profile.name, plan.seeds, dict(places))
