"""Checking a user's choices, and crossing them into cells."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from itertools import product
from numbers import Integral
from typing import Any

from benchmark.components import Attack, Learner, Task
from benchmark.contexts import PROFILES, Profile
from benchmark.errors import InputError, unknown
from benchmark.pipeline.fingerprint import identify
from benchmark.registry import Named, Registry
from benchmark.threat import Threat

MOST_SEEDS = 10_000


@dataclass(eq=False)
class Cell:
    task: Named[Task]
    attack: Named[Attack]
    learner: Named[Learner]
    threat: Threat
    control: "Cell | None" = None


@dataclass(frozen=True)
class Plan:
    cells: list[Cell]
    seeds: range
    profile: Profile


def make_plan(
    tasks: object,
    attacks: object,
    learners: object,
    rates: object,
    magnitudes: object,
    *,
    seeds: int | None,
    first_seed: int,
    profile: str,
) -> Plan:
    """Each of the first five is one choice or several. An attack's control gets a cell too."""
    if profile.lower() not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    scale = PROFILES[profile.lower()]
    count = whole_number("seeds", scale.seeds if seeds is None else seeds, 1, MOST_SEEDS)
    first = whole_number("the first seed", first_seed, 0, 2**32)
    threats = [
        Threat(rate, magnitude)
        for rate in dict.fromkeys(_rate(given) for given in _several("rate", rates))
        for magnitude in dict.fromkeys(_fraction("magnitude", given) for given in _several("magnitude", magnitudes))
    ]
    registry = Registry()

    def resolve(kind: str, choices: object) -> dict[str, Named[Any]]:
        resolved = [registry.resolve(kind, choice) for choice in _several(kind, choices)]
        return {identify(named.component): named for named in resolved}

    chosen = resolve("attack", attacks)
    controls: dict[str, str] = {}
    for identity, attack in list(chosen.items()):
        if control_name := attack.component.threat_model.control:
            ((controls[identity], control),) = resolve("attack", control_name).items()
            chosen.setdefault(controls[identity], control)
    cells: list[Cell] = []
    crossed = product(resolve("task", tasks).values(), resolve("learner", learners).values(), threats)
    for task, learner, threat in crossed:
        group = {identity: Cell(task, attack, learner, threat) for identity, attack in chosen.items()}
        for identity, control_identity in controls.items():
            if control_identity != identity:
                group[identity].control = group[control_identity]
        cells += group.values()
    return Plan(cells, range(first, first + count), scale)


def whole_number(name: str, given: object, least: int, most: int) -> int:
    if not isinstance(given, Integral) or not least <= int(given) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {given!r}")
    return int(given)


def _several(kind: str, given: object) -> list[Any]:
    choices = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not choices:
        raise InputError(f"no {kind} was given: choose at least one")
    return choices


def _fraction(name: str, given: object) -> float:
    text = str(given).strip()
    try:
        value = Decimal(text.removesuffix("%"))
        if 0 <= value <= 10**6:
            return abs(float(value / 100 if text.endswith("%") else value))
    except InvalidOperation:
        pass
    raise InputError(f"cannot use {text!r} as a {name}: write a number that is not negative, such as 0.05 or 5%")


def _rate(given: object) -> float:
    rate = _fraction("rate", given)
    if rate > 1:
        example = f"{rate:g}% or {rate / 100:g}" if rate <= 100 and "%" not in str(given) else "5% or 0.05"
        raise InputError(f"a rate of {given} is more than all the rows: write a share, such as {example}")
    return rate
