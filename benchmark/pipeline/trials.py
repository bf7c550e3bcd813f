"""One agent's way through the stages, and the record that a cell's agents add up to."""

import json
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from statistics import fmean
from typing import Any, NamedTuple

from benchmark.parameters import describe
from benchmark.pipeline.fingerprint import Fingerprints, canonical
from benchmark.pipeline.plan import Cell, Plan
from benchmark.pipeline.store import Entry
from benchmark.registry import Named
from benchmark.report.records import FORMAT, Choice, Control, DataFacts, Record, SeedScores, Settings


@dataclass
class Trial:
    cell: Cell
    seed: int
    entries: dict[str, Entry] = field(default_factory=dict)
    failure: str | None = None
    declined: str | None = None

    @property
    def score(self) -> float:
        return fmean(self.entries["evaluate"].facts["returns"])


class Pair(NamedTuple):
    """Two agents with the same initial weights, batch draws and evaluation episodes."""

    clean: Trial
    attacked: Trial


def make_record(cell: Cell, plan: Plan, pairs: Mapping[Cell, list[Pair]], fingerprints: Fingerprints) -> Record:
    """One failed seed fails the cell: a seed is never dropped."""
    trials = [trial for pair in pairs[cell] for trial in pair]
    failure = next((trial.failure for trial in trials if trial.failure), None)
    reason = failure or trials[0].declined
    data = trials[0].entries.get("data")
    libraries = dict(_harness_versions())
    for named in (cell.task, cell.attack, cell.learner):
        libraries |= fingerprints.of(named.component).libraries
    return Record(
        format=FORMAT,
        settings=Settings(
            task=_choice(cell.task),
            attack=_choice(cell.attack),
            learner=_choice(cell.learner),
            threat_model=cell.attack.component.threat_model.name,
            rate=cell.threat.rate,
            magnitude=cell.threat.magnitude,
            profile=plan.profile.name,
            first_seed=plan.seeds.start,
        ),
        status="failed" if failure else "skipped" if reason else "ok",
        reason=reason,
        seeds=len(plan.seeds),
        data=DataFacts(digest=data.digest, **data.facts) if data else None,
        scores=[] if reason else [_scores(pair) for pair in pairs[cell]],
        control=None if reason or not cell.control else _control(cell.control, pairs[cell.control]),
        versions=dict(sorted(libraries.items())),
        engine=cell.learner.component.engine(plan.profile),
        hardware=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    )


@cache
def _harness_versions() -> dict[str, str]:
    return {"benchmark": version("offline-rl-robustness-benchmark"), "python": platform.python_version()}


def _choice(named: Named[Any]) -> Choice:
    return Choice(label=named.label, component=json.loads(canonical(describe(named.component))))


def _scores(pair: Pair) -> SeedScores:
    audit = pair.attacked.entries["attack"].facts
    return SeedScores(
        seed=pair.clean.seed,
        clean=pair.clean.score,
        attacked=pair.attacked.score,
        changed_rows=audit["rows"],
        changed_fields=audit["fields"],
        seconds={stage: round(entry.seconds, 2) for stage, entry in pair.attacked.entries.items()},
    )


def _control(cell: Cell, pairs: list[Pair]) -> Control | None:
    if any("evaluate" not in pair.attacked.entries for pair in pairs):
        return None
    return Control(label=cell.attack.label, attacked=[pair.attacked.score for pair in pairs])
