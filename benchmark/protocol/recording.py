"""The record that a cell's measurement adds up to."""

import json
import os
import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmark.cache.digests import canonical, digest
from benchmark.cache.store import Entry
from benchmark.protocol.arms import ATTACKED, CLEAN, CLEAN_DEFENDED, CLEAN_TRIGGERED, DORMANT, Arm, Evidence, Trial
from benchmark.protocol.measurement import Measurement
from benchmark.registry.names import Named
from benchmark.registry.parameters import describe, parameters
from benchmark.report.records import (
    FORMAT,
    TRIGGER_ALONE,
    Choice,
    Control,
    DataFacts,
    Drawing,
    Record,
    SeedScores,
    Settings,
)


def make_record(measured: Measurement, control: Measurement | None) -> Record:
    cell, setup, evidence, failure = measured.cell, measured.setup, measured.evidence, measured.failure
    fingerprints = measured.job.fingerprints
    used = [fingerprints.of(named.component) for named in cell.parts]
    code = [fingerprints.harness, *used, *([fingerprints.of(cell.control.attack.component)] if cell.control else [])]
    libraries = _harness_versions() | {name: number for each in used for name, number in each.libraries.items()}
    engine, hardware = None, f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    if setup and cell.learner and isinstance(prepared := setup.prepared.get(cell.learner), Entry):
        engine = prepared.facts["engine"]
    if setup and cell.learner and (stack := setup.stacks.get(cell.learner)):
        engine, hardware = f"cuda-stack-{stack.width}", f"{hardware}, {stack.name}"
    data = setup.data if setup and setup.data.facts["random_return"] is not None else None
    return Record(
        format=FORMAT,
        settings=_settings(measured),
        status="ok" if evidence else "failed" if failure else "skipped",
        reason=failure.reason if failure else measured.declined,
        log=failure.log if failure else None,
        seeds=len(measured.seeds),
        data=DataFacts(digest=data.digest, **data.facts) if data else None,
        scores=[_scores(evidence, data, seed) for seed in measured.seeds] if evidence and data else [],
        control=_control(control or measured, bool(control)) if evidence else None,
        exact=not (cell.learner or cell.attack.component.seeded or (cell.planner and len(measured.seeds) == 1)),
        drawing=_drawing(evidence, measured.seeds[0]) if evidence else None,
        versions=dict(sorted(libraries.items())),
        engine=engine,
        hardware=hardware,
        code=digest([[each.digest for each in code], engine, data and data.digest]),
    )


def _settings(measured: Measurement) -> Settings:
    def choice(named: Named[Any]) -> Choice:
        names_files = any(isinstance(value, Path) for value in parameters(named.component).values())
        files = measured.job.fingerprints.of(named.component).files if names_files else None
        return Choice(label=named.label, component=json.loads(canonical(describe(named.component))), files=files)

    cell = measured.cell
    chosen = {axis: getattr(cell, axis) for axis in cell.labels} | {"control": cell.chosen_control}
    choices: dict[str, Any] = {axis: named and choice(named) for axis, named in chosen.items()}
    choices |= cell.budget | {"profile": measured.job.profile.name, "first_seed": measured.seeds.start}
    return Settings(**choices, threat_model=cell.threat_model)


@cache
def _harness_versions() -> dict[str, str]:
    return {"benchmark": version("offline-rl-robustness-benchmark"), "python": platform.python_version()}


def _scores(evidence: Evidence, data: Entry, seed: int) -> SeedScores:
    def of(stage: Mapping[Trial, Entry], *arms: Arm) -> dict[str, Entry]:
        return {arm.name: stage[Trial(arm, seed)] for arm in arms if Trial(arm, seed) in stage}

    payload, attacked = evidence.payloads[seed], evidence.scores[Trial(ATTACKED, seed)]
    defense = evidence.defenses.get(Trial(ATTACKED, seed))
    reports = [("clean_", entry) for entry in of(evidence.defenses, CLEAN, CLEAN_DEFENDED).values()]
    reports += [("", entry) for entry in (defense, payload, evidence.grades.get(seed), attacked) if entry]
    measures, curves = (
        {prefix + name: value for prefix, entry in reports for name, value in entry.facts.get(kind, {}).items()}
        for kind in ("measures", "curves")
    )
    others = of(evidence.scores, DORMANT, CLEAN_TRIGGERED, CLEAN_DEFENDED)
    measures |= {name: entry.facts["score"] for name, entry in others.items()}
    if DORMANT.name in others and "attacker" in attacked.facts:
        measures["attacker"] = attacked.facts["attacker"]
    agents = {f"{name}_agent": entry for name, entry in of(evidence.agents, CLEAN, ATTACKED, CLEAN_DEFENDED).items()}
    scored: Mapping[Any, Entry] = of(evidence.scores, CLEAN, ATTACKED)
    scored = {CLEAN.name: attacked} if scored[CLEAN.name].key == attacked.key else scored
    inputs = {"data": data, "attack": payload} | ({"defend": defense} if defense else {})
    timed = inputs | {"train": agents["attacked_agent"], "evaluate": attacked}
    return SeedScores(
        seed=seed,
        clean=evidence.scores[Trial(CLEAN, seed)].facts["score"],
        attacked=attacked.facts["score"],
        changed_rows=payload.facts["rows"],
        changed_fields=payload.facts["fields"],
        note=payload.facts["note"],
        measures=measures,
        curves=curves,
        training={arm: entry.facts["training"] for arm, entry in scored.items() if entry.facts["training"]},
        cache={part: entry.key for part, entry in (inputs | agents).items()},
        seconds={stage: round(entry.seconds, 2) for stage, entry in timed.items()},
    )


def _control(measured: Measurement, another_attack: bool) -> Control | None:
    label, arm = (measured.cell.attack.label, ATTACKED) if another_attack else (TRIGGER_ALONE, CLEAN_TRIGGERED)
    entries = measured.evidence.scores if measured.evidence else {}
    scores = [entry.facts["score"] for trial, entry in entries.items() if trial.arm is arm]
    return Control(label=label, attacked=scores) if scores else None


def _drawing(evidence: Evidence, seed: int) -> Drawing | None:
    clean, attacked = (dict(evidence.scores[Trial(arm, seed)].facts.get("view", {})) for arm in (CLEAN, ATTACKED))
    return Drawing(clean=clean["policy"], attacked=attacked.pop("policy"), **attacked) if clean and attacked else None
