"""The leaderboard as one page that needs no other file and no network."""

import json
from importlib.resources import files
from typing import Any

import numpy as np

from benchmark.board.results import Result
from benchmark.board.sections import INTRODUCTION, SIGNATURE, Section
from benchmark.report.display import display_findings

NUMBERS = ("rate", "magnitude", "access", "aer", "aer_low", "aer_high", "auroc")
SCRIPTS = ("elements.js", "plots.js", "page.js")


def page(sections: list[Section]) -> str:
    assets = files("benchmark.board") / "assets"
    content = {"introduction": INTRODUCTION, "sections": [_section(section) for section in sections]}
    # A script ends at the first </script>, even inside a string.
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c").replace('{"name":', '\n{"name":')
    return (
        (assets / "frame.html")
        .read_text(encoding="utf-8")
        .format(
            signature=SIGNATURE,
            style=(assets / "style.css").read_text(encoding="utf-8"),
            script="\n".join((assets / name).read_text(encoding="utf-8") for name in SCRIPTS),
            data=data,
        )
    )


def _section(section: Section) -> dict[str, Any]:
    places, cells = {result: place for place, result in enumerate(section.results)}, section.cell_table()
    rankings = [
        {
            "kind": kind,
            "rows": section.ranking_table(kind),
            "cells": [[places[result] for result in entry.results] for entry in entries],
        }
        for kind, entries in section.rankings.items()
    ]
    return {
        "title": section.title,
        "basis": section.basis,
        "family": [section.results[0].row[name] for name in ("threat_model", "profile")],
        "rankings": rankings,
        "columns": list(cells[0]),
        "cells": [_cell(result, list(shown.values())) for result, shown in zip(section.results, cells, strict=True)],
    }


def _cell(result: Result, shown: list[str]) -> dict[str, Any]:
    record, row = result.record, result.row
    facts = {
        "verdict on its own": result.verdict_alone,
        "control": row["control"],
        **(display_findings(row) if record.settings.defense else {}),
        "note": row["note"],
        "data": record.data and f"{record.data.transitions:,} rows, return {result.shown['data return']}",
        "data digest": record.data and record.data.digest,
        "engine": record.engine,
        "hardware": record.hardware,
        "versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    controls = record.control.attacked if record.control else [None] * len(record.scores)
    seeds = [
        [seed.seed, _short(seed.clean), _short(seed.attacked), _short(control), seed.changed_rows, seed.changed_fields]
        for seed, control in zip(record.scores, controls, strict=False)
    ]
    curves = [seed.curves for seed in record.scores if {"roc_false", "roc_true"} <= seed.curves.keys()]
    roc = curves and np.mean([(each["roc_false"], each["roc_true"]) for each in curves], axis=0).T.round(4).tolist()
    return {
        "name": result.name,
        **{name: row[name] or "" for name in ("task", "attack", "defense", "learner")},
        **{name: _short(row[name]) for name in NUMBERS},
        "status": record.status,
        "shown": shown,
        "seeds": seeds,
        "roc": roc,
        "facts": {name: text for name, text in facts.items() if text},
        "command": result.command,
    }


def _short(value: float | None) -> float | None:
    """Few enough digits that the page is the same on every machine."""
    return None if value is None else float(f"{round(value, 9):z.5g}")
