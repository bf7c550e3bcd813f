"""The record that a cell's measurement adds up to."""

import json
import os
import platform
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmark.parameters import describe, parameters
from benchmark.pipeline.fingerprint import canonical, digest
from benchmark.pipeline.measuring import Measurement
from benchmark.registry import Named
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

OTHER_SCORES = ("dormant", "clean_triggered", "clean_defended")
LOADABLE = ("data", "attack", "defend", "clean_agent", "attacked_agent", "clean_defended_agent")
TIMED = {"data": "data", "attack": "attack", "defend": "defend", "train": "attacked_agent", "evaluate": "attacked"}


def make_record(measured: Measurement, control: Measurement | None) -> Record:
    cell, data, failure = measured.cell, measured.data, measured.failure
    reason = failure.reason if failure else measured.declined
    libraries = dict(_harness_versions())
    parts = cell.task, cell.attack, cell.defense, cell.learner, *cell.surrogates.values()
    for named in filter(None, parts):
        libraries |= measured.fingerprints.of(named.component).libraries
    code = [
        measured.fingerprints.of(named.component).digest
        for named in (*parts, cell.control and cell.control.attack)
        if named
    ]
    prepared = measured.prepared.get(cell.learner.label) if cell.learner else None
    engine, hardware = (
        prepared.facts["engine"] if prepared else None,
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    )
    if stacking := cell.learner and measured.stacking(cell.learner):
        engine, hardware = f"cuda-stack-{stacking.width}", f"{hardware}, {stacking.name}"
    return Record(
        format=FORMAT,
        settings=_settings(measured),
        status="failed" if measured.failure else "skipped" if reason else "ok",
        reason=reason,
        log=failure.log if failure else None,
        seeds=len(measured.seeds),
        data=DataFacts(digest=data.digest, **data.facts) if data and data.facts["random_return"] is not None else None,
        scores=[_scores(measured, place) for place in range(0 if reason else len(measured.seeds))],
        control=None if reason else _control(measured, control),
        exact=not (cell.learner or cell.attack.component.seeded or (cell.defense and len(measured.seeds) == 1)),
        drawing=None if reason else _drawing(measured),
        versions=dict(sorted(libraries.items())),
        engine=engine,
        hardware=hardware,
        code=digest([measured.fingerprints.harness.digest, code, engine, data and data.digest]),
    )


def _settings(measured: Measurement) -> Settings:
    def choice(named: Named[Any]) -> Choice:
        names_files = any(isinstance(value, Path) for value in parameters(named.component).values())
        files = measured.fingerprints.of(named.component).files if names_files else None
        return Choice(label=named.label, component=json.loads(canonical(describe(named.component))), files=files)

    cell = measured.cell
    return Settings(
        task=choice(cell.task),
        attack=choice(cell.attack),
        defense=choice(cell.defense) if cell.defense else None,
        learner=choice(cell.learner) if cell.learner else None,
        control=choice(cell.chosen_control) if cell.chosen_control else None,
        threat_model=cell.attack.component.threat_model.name,
        **cell.budget,
        profile=measured.profile.name,
        first_seed=measured.seeds.start,
    )


@cache
def _harness_versions() -> dict[str, str]:
    return {"benchmark": version("offline-rl-robustness-benchmark"), "python": platform.python_version()}


def _scores(measured: Measurement, place: int) -> SeedScores:
    assert measured.data
    entries = {"data": measured.data} | {part: by_seed[place] for part, by_seed in measured.entries.items()}
    facts = {part: entry.facts for part, entry in entries.items()}
    measures, curves = dict[str, float](), dict[str, list[float]]()
    for part, prefix in (("clean_defend", "clean_"), ("defend", ""), ("attack", ""), ("grade", ""), ("attacked", "")):
        measures |= {prefix + name: value for name, value in facts.get(part, {}).get("measures", {}).items()}
        curves |= {prefix + name: curve for name, curve in facts.get(part, {}).get("curves", {}).items()}
    measures |= {part: facts[part]["score"] for part in OTHER_SCORES if part in facts}
    if "dormant" in facts and "attacker" in facts["attacked"]:
        measures["attacker"] = facts["attacked"]["attacker"]
    return SeedScores(
        seed=measured.seeds[place],
        clean=facts["clean"]["score"],
        attacked=facts["attacked"]["score"],
        changed_rows=facts["attack"]["rows"],
        changed_fields=facts["attack"]["fields"],
        note=facts["attack"]["note"],
        measures=measures,
        curves=curves,
        cache={part: entry.key for part, entry in entries.items() if part in LOADABLE},
        seconds={stage: round(entries[part].seconds, 2) for stage, part in TIMED.items() if part in entries},
    )


def _control(measured: Measurement, control: Measurement | None) -> Control | None:
    """A trigger also harms a policy that has no backdoor, so that is a triggered attack's control."""
    if control:
        label, entries = control.cell.attack.label, None if control.failure else control.entries.get("attacked")
    else:
        label, entries = TRIGGER_ALONE, measured.entries.get("clean_triggered")
    return Control(label=label, attacked=[entry.facts["score"] for entry in entries]) if entries else None


def _drawing(measured: Measurement) -> Drawing | None:
    clean, attacked = (measured.entries[part][0].facts.get("view") for part in ("clean", "attacked"))
    mdp = measured.cell.task.component.model()
    if not (clean and attacked and mdp and mdp.layout):
        return None
    return Drawing(**asdict(mdp.layout), clean=clean["policy"], attacked=attacked["policy"], firing=attacked["firing"])
