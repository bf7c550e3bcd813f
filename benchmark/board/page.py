"""The leaderboard as one page that needs no other file and no network."""

import json
from typing import Any

import numpy as np

from benchmark.board.listings import Listing
from benchmark.board.sections import INTRODUCTION, Section
from benchmark.board.templates import render
from benchmark.report.display import display_findings

NUMBERS = ("rate", "magnitude", "access", "aer", "aer_low", "aer_high", "auroc")


def page(sections: list[Section]) -> str:
    content = {"introduction": INTRODUCTION, "sections": [_section(section) for section in sections]}
    # A script ends at the first </script>, even inside a string.
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c").replace('{"name":', '\n{"name":')
    return render("index.html", data=data)


def _section(section: Section) -> dict[str, Any]:
    places, cells = {listing: place for place, listing in enumerate(section.listings)}, section.cell_table()
    rankings = [
        {"kind": kind, "rows": table, "cells": [[places[listing] for listing in line] for line in behind]}
        for kind, table, behind in section.summaries()
    ]
    return {
        "title": section.title,
        "basis": section.basis,
        "family": [section.listings[0].result[name] for name in ("threat_model", "profile")],
        "rankings": rankings,
        "columns": list(cells[0]),
        "cells": [_cell(listing, list(shown.values())) for listing, shown in zip(section.listings, cells, strict=True)],
    }


def _cell(listing: Listing, shown: list[str]) -> dict[str, Any]:
    record, result = listing.record, listing.result
    facts = {
        "verdict on its own": listing.verdict_alone,
        "control": result["control"],
        **(display_findings(result) if record.settings.defense else {}),
        "note": result["note"],
        "data": record.data and f"{record.data.transitions:,} rows, return {listing.shown['data return']}",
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
        "name": listing.name,
        **{name: result[name] or "" for name in ("task", "attack", "defense", "learner")},
        **{name: _short(result[name]) for name in NUMBERS},
        "status": record.status,
        "shown": shown,
        "seeds": seeds,
        "roc": roc,
        "facts": {name: text for name, text in facts.items() if text},
        "command": listing.command,
    }


def _short(value: float | None) -> float | None:
    """Few enough digits that the page is the same on every machine."""
    return None if value is None else float(f"{round(value, 9):z.5g}")
