"""Checking a user's choices, from flags, from Python or from a suite, before any work starts."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import Any, Self

from benchmark.cache.fingerprint import Fingerprints
from benchmark.contracts.context import PROFILES, Profile
from benchmark.contracts.task import Task
from benchmark.errors import InputError, unknown, whole_number
from benchmark.execute.devices import Gpu, choose_gpu
from benchmark.execute.executor import Executor
from benchmark.execute.job import Job, JobMaker
from benchmark.execute.waves import Outcomes, in_waves
from benchmark.plan.crossing import AXES, Crossing
from benchmark.plan.suites import SuiteFile, read_suite
from benchmark.protocol.cell import Cell, warn_of_unused
from benchmark.protocol.measurement import Measurement, measure
from benchmark.registry.names import Named, Registry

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

    def measure(
        self, run: Callable[[list[Job]], Outcomes], seeds: int
    ) -> Iterator[tuple[Measurement, Measurement | None]]:
        """Each cell's measurement and its control's. Cells advance together, in batches of about that many seeds."""
        for batch in batched(self.cells, max(seeds // len(self.seeds), 2), strict=False):
            cells = dict.fromkeys([*batch, *(cell.control for cell in batch if cell.control)])
            work = [
                measure(cell, self.seeds, job_maker(cell.task, self.profile, self.fingerprints), self.gpu)
                for cell in cells
            ]
            measured = dict(zip(cells, in_waves(work, run), strict=True))
            yield from ((measured[cell], measured[cell.control] if cell.control else None) for cell in batch)

    def on(self, device: str | None, executor: Executor) -> Self:
        learners = {named: named.component for cell in self.cells for named in cell.learners}
        return replace(self, gpu=choose_gpu(device, executor.find_gpu(), self.profile, learners.values()))


def job_maker(task: Named[Task], profile: Profile, fingerprints: Fingerprints) -> JobMaker:
    return JobMaker(replace(profile, family=task.component.family), fingerprints)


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
    cells, chosen = dict[Cell, None](), dict[Named[Any], None]()
    for grid in suite.grids():
        for group in crossing.cross(vars(grid) | {axis: flags[axis] for axis in AXES if axis in flags}):
            cells |= dict.fromkeys(group)
            chosen |= dict.fromkeys(cell.attack for cell in group)
            while group := [cell.control for cell in group if cell.control]:
                cells |= dict.fromkeys(group)
        with suppress(InputError):  # without the flags, the grid may be incomplete, and its claims then fit no cell
            for cell in (cell for group in crossing.cross(vars(grid)) for cell in group) if grid.claimed else ():
                cell.claimed = grid.claimed
    for attack in chosen:
        warn_of_unused(attack, flags)
    return Plan(list(cells), range(first, first + count), profile, suite)


def choose_profile(name: str | None) -> Profile:
    name = DEFAULT_PROFILE if name is None else name
    if name.lower() not in PROFILES:
        raise unknown("profile", name, PROFILES)
    return PROFILES[name.lower()]
