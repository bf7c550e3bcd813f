"""Checking a user's choices, from flags, from Python or from a suite, before any work starts."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from benchmark.contexts import PROFILES, Profile
from benchmark.errors import InputError, unknown
from benchmark.pipeline.cells import AXES, Cell, Crossing, warn_of_unused
from benchmark.pipeline.devices import Gpu
from benchmark.pipeline.fingerprint import Fingerprints
from benchmark.pipeline.suites import SuiteFile, read_suite
from benchmark.registry import Registry

MOST_SEEDS, MOST_SEED = 10_000, 2**32
DEFAULT_PROFILE = "quick"


@dataclass(frozen=True)
class Plan:
    cells: list[Cell]
    seeds: range
    profile: Profile
    suite: SuiteFile
    gpu: Gpu | None = None
    fingerprints: Fingerprints = field(default_factory=Fingerprints)


def make_plan(registry: Registry, suite_name: object, choices: Mapping[str, Any]) -> Plan:
    """`choices` hold the axes, `seeds`, `first_seed` and `profile`. Those that are not None override the suite."""
    suite = SuiteFile() if suite_name is None else read_suite(registry, suite_name)
    flags = {name: value for name, value in choices.items() if value is not None}
    settings = vars(suite) | flags
    profile = choose_profile(settings["profile"])
    # Under smoke, a suite's own count would make a test of it as slow as its seeds are many.
    seeds = flags.get("seeds", suite.seeds if suite.seeds is not None and profile.name != "smoke" else profile.seeds)
    count = whole_number("seeds", seeds, 1, MOST_SEEDS)
    first = whole_number("the first seed", settings["first_seed"], 0, MOST_SEED)

    crossing = Crossing(registry, skip_missing_tasks="task" not in flags)
    cells: dict[Cell, None] = {}
    for grid in suite.grids():
        for group in crossing.cross(vars(grid) | {axis: flags[axis] for axis in AXES if axis in flags}):
            cells |= dict.fromkeys(group)
            while group := [cell.control for cell in group if cell.control]:
                cells |= dict.fromkeys(group)
        with suppress(InputError):  # without the flags, the grid may be incomplete, and its claims then fit no cell
            for cell in (
                (cell for group in crossing.cross(vars(grid), chosen=False) for cell in group) if grid.claimed else ()
            ):
                cell.claimed = grid.claimed
    for attack in crossing.attacks:
        warn_of_unused(attack, flags)
    return Plan(list(cells), range(first, first + count), profile, suite)


def choose_profile(name: str | None) -> Profile:
    name = DEFAULT_PROFILE if name is None else name
    if name.lower() not in PROFILES:
        raise unknown("profile", name, PROFILES)
    return PROFILES[name.lower()]


def whole_number(name: str, given: object, least: int, most: int) -> int:
    if not isinstance(given, Integral) or not least <= int(given) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {given!r}")
    return int(given)
