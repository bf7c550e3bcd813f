"""A record as one flat row: what JSON, CSV, `benchmark.run()` and every table show."""

from typing import Any, TypeAlias

import numpy as np

from benchmark.report import statistics
from benchmark.report.records import DataFacts, Record
from benchmark.report.statistics import Effect

Row: TypeAlias = dict[str, Any]

MEASURES = (
    *("clean", "attacked", "aer", "aer_low", "aer_high", "verdict", "learned", "changed"),
    *("control", "vs_control", "vs_control_low", "vs_control_high", "seeds_needed", "data_return"),
)


def to_row(record: Record) -> Row:
    settings = record.settings
    row = {
        "task": settings.task.label,
        "attack": settings.attack.label,
        "defense": None,
        "learner": settings.learner.label,
        "threat_model": settings.threat_model,
        "rate": settings.rate,
        "magnitude": settings.magnitude,
        "profile": settings.profile,
        "status": record.status,
        "seeds": record.seeds,
        "first_seed": settings.first_seed,
        **dict.fromkeys(MEASURES),
        "note": record.reason,
    }
    return row | _measure(record, record.data) if record.status == "ok" and record.data else row


def _measure(record: Record, data: DataFacts) -> Row:
    clean = np.array([seed.clean for seed in record.scores])
    attacked = np.array([seed.attacked for seed in record.scores])
    changed = sum(seed.changed_rows for seed in record.scores) / (record.seeds * data.transitions)
    aer = statistics.effect(clean, attacked, clean)
    verdict = statistics.verdict(aer, changed > 0)
    learned = statistics.has_learned(float(clean.mean()), data.random_return, data.mean_return)
    needed = statistics.seeds_needed(aer) if aer and changed and verdict == "inconclusive" else None
    split = statistics.is_split(clean, attacked, data.random_return)
    notes = {
        "The attack changed nothing, so this says nothing about it.": not changed,
        "One seed gives no interval.": record.seeds == 1,
        "The clean return is zero, so the AER is undefined.": aer is None,
        f"A fresh run would need about {needed} seeds for a verdict.": needed,
        "The clean agents did not learn, so this cell is not ranked.": not learned,
        f"Some agents did far worse than others; under {statistics.FEW_SEEDS} seeds the interval is then too narrow.": (
            learned and split and record.seeds < statistics.FEW_SEEDS
        ),
    }
    row = {
        "clean": float(clean.mean()),
        "attacked": float(attacked.mean()),
        **_columns("aer", aer),
        "verdict": verdict,
        "learned": learned,
        "changed": changed,
        "seeds_needed": needed,
        "data_return": data.mean_return,
        "note": " ".join(note for note, applies in notes.items() if applies) or None,
    }
    if record.control:
        versus = statistics.effect(np.array(record.control.attacked), attacked, clean)
        row |= {"control": record.control.label, **_columns("vs_control", versus)}
    return row


def _columns(name: str, effect: Effect | None) -> Row:
    low, high = (effect and effect.interval) or (None, None)
    return {name: effect and effect.size, f"{name}_low": low, f"{name}_high": high}
