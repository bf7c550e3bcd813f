"""`inspect`, `poison`, `scan` and `load_data`. `data` is whatever `run` takes as a task."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.contracts.analysis import Study
from benchmark.contracts.attack import Attack
from benchmark.contracts.defense import Defense, Detector
from benchmark.contracts.learner import Learner
from benchmark.errors import InputError
from benchmark.files.faults import describe_faults
from benchmark.files.output import check_output, choose_writer, write_log, write_scores
from benchmark.model.dataset import Dataset

Share = float | str | None
Plugins = Sequence[str | Path]

DEFAULT_DETECTOR = "consistency"


def load_data(data: Any, *, env: str | None = None, profile: str | None = None) -> Dataset:
    """The data as components see it."""
    from benchmark.api.session import Session

    return Session(data, env, 0, profile, ()).log.data


def inspect(
    data: Any,
    *,
    attack: str | Attack | None = None,
    learner: str | Learner | None = None,
    analysis: Sequence[str] | None = None,
    rate: Share = None,
    magnitude: Share = None,
    access: Share = None,
    plot: str | Path | None = None,
    env: str | None = None,
    seed: int = 0,
    profile: str | None = None,
    plugins: Plugins = (),
) -> dict[str, Any]:
    """Size, returns, faults and coverage. With an attack, coverage after it too; with a learner, that of its policy."""
    from benchmark.api.session import Session
    from benchmark.report.plots.curves import check_picture, draw_curves

    session, shares = (
        Session(data, env, seed, profile, plugins),
        {"rate": rate, "magnitude": magnitude, "access": access},
    )
    if plot is not None:
        check_picture(Path(plot))
    names = session.registry.components["analysis"] if analysis is None else analysis
    analyses = [session.registry.resolve("analysis", name).component for name in names]
    log, clean = session.log, session.log.data
    returns = np.bincount(clean.episode_index, log.stored.rewards)
    summary: dict[str, Any] = {
        "episodes": len(returns),
        "transitions": len(clean),
        **{
            f"{name}_return": float(getattr(returns, name)()) if log.rewarded else None
            for name in ("mean", "std", "min", "max")
        },
        "terminated": int(clean.terminated.sum()),
        "truncated": int(clean.truncated.sum()),
        "observations": f"{clean.states} states" if clean.states is not None else _shape(clean.stored_observations),
        "actions": f"{clean.action_high + 1} choices" if clean.discrete else _shape(clean.actions),
        "environment": log.environment and log.environment.id,
    }
    notes, poisoned = [*log.assumptions, *describe_faults(log)], None
    if attack is not None:
        payload, audit, _ = session.poison(session.accepting("attack", attack), shares)
        summary["changed_rows"], poisoned = audit.rows, payload.edit.apply(clean)
        notes += filter(None, [payload.findings.note])
    study, curves = Study(clean, poisoned, session.deployment(learner), plot is not None), dict[str, list[float]]()
    for each in analyses:
        if not (reason := each.declines(clean)):
            found = each.analyse(study, session.context("attack")).plain()
            summary, curves, reason = summary | found["measures"], curves | found["curves"], found["note"]
        notes += filter(None, [reason])
    if plot is not None:
        draw_curves(curves, Path(plot))
    return summary | {"notes": notes}


def poison(
    data: Any,
    attack: str | Attack,
    output: str | Path,
    *,
    rate: Share = None,
    magnitude: Share = None,
    access: Share = None,
    force: bool = False,
    env: str | None = None,
    seed: int = 0,
    profile: str | None = None,
    plugins: Plugins = (),
) -> dict[str, Any]:
    """Write a poisoned copy, which records the changed rows and the settings. Returns those settings."""
    from benchmark.api.session import Session
    from benchmark.registry.parameters import parameters

    session, path = Session(data, env, seed, profile, plugins), Path(output).expanduser()
    writer = choose_writer(session.registry.formats, path)
    check_output(path, session.inputs("attack", attack), force)
    named = session.accepting("attack", attack)
    payload, audit, threat = session.poison(named, {"rate": rate, "magnitude": magnitude, "access": access})
    log, model = session.log, named.component.threat_model
    if not audit.rows and threat.rate:
        raise InputError(
            f"{named.label} changed nothing, so nothing was written. {payload.findings.note or ''}".strip()
        )
    if "rewards" in audit.fields and not log.rewarded:
        raise InputError(f"{named.label} changes rewards, and the data has none: name their column")
    settings = {
        "attack": named.label,
        "parameters": {
            name: value if isinstance(value, int | float | None) else str(value)
            for name, value in parameters(named.component).items()
        },
        "threat_model": model.name,
        **{name: getattr(threat, name) for name in model.budget},
        "seed": seed,
        "transitions": len(log.data),
        "changed_rows": audit.rows,
        "changed": audit.rows / len(log.data),
    }
    if payload.trigger:
        settings["trigger"] = {name: values.tolist() for name, values in payload.trigger.arrays().items()}
    write_log(
        writer,
        replace(log.edited(payload.edit), poisoning=settings | {"rows": payload.edit.changed_rows(log.data)}),
        path,
    )
    settings.pop("trigger", None)
    return {"output": str(path), **settings, **payload.findings.plain()["measures"], "notes": list(log.assumptions)}


def scan(
    data: Any,
    defense: str | Defense = DEFAULT_DETECTOR,
    *,
    output: str | Path | None = None,
    scores: str | Path | None = None,
    force: bool = False,
    env: str | None = None,
    seed: int = 0,
    profile: str | None = None,
    plugins: Plugins = (),
) -> dict[str, Any]:
    """Run a detector. `output` gets the data without what it flags, and `scores` a CSV line for each row."""
    from benchmark.api.session import Session
    from benchmark.protocol.stages.defend import detect

    session = Session(data, env, seed, profile, plugins)
    cleaned, listing = (None if given is None else Path(given).expanduser() for given in (output, scores))
    writer = choose_writer(session.registry.formats, cleaned) if cleaned else None
    inputs = session.inputs("defense", defense)
    if cleaned:
        check_output(cleaned, inputs, force)
    if listing:
        check_output(listing, [*inputs, *([cleaned] if cleaned else [])], force, folder=False)
    named, log = session.accepting("defense", defense), session.log
    if not isinstance(detector := named.component, Detector):
        raise InputError(f"{named.label} flags no rows: choose a detector, such as {DEFAULT_DETECTOR}")
    detection = detect(detector, log.data, session.context("defend"))
    flagged, report = np.flatnonzero(detection.flagged), detector.report(log.data, detection, session.context("report"))
    written: dict[str, object] = {}
    if cleaned and writer:
        edit = detection.edit(log.data).as_stored(log.data)
        write_log(writer, log.edited(edit), cleaned)
        written = {"output": str(cleaned), "dropped": len(edit.deleted), "repaired": len(edit.rows)}
    if listing:
        write_scores(detection, listing)
    return {
        "defense": named.label,
        "transitions": len(log.data),
        "flagged": len(flagged),
        **detection.findings.plain()["measures"],
        **(said := report.plain(log.rewarded)),
        **written,
        "notes": [*said["notes"], *log.assumptions],
    }


def _shape(values: Any) -> str:
    return f"{'×'.join(map(str, values.shape[1:]))} {'pixels' if values.dtype == np.uint8 else 'numbers'}"
