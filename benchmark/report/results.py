"""A record as one flat result: what JSON, CSV, `benchmark.run()` and every table show."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from benchmark.model.dataset import Array
from benchmark.model.threat import UNATTACKED
from benchmark.report import statistics
from benchmark.report.records import TRIGGER_ALONE, DataFacts, Record, SeedScores
from benchmark.report.statistics import Effect

type Result = dict[str, Any]

BUDGET = ("rate", "magnitude", "access", "epsilon", "d", "trigger_steps", "trigger_dimensions")
SETTINGS = ("task", "attack", "defense", "learner", "threat_model", *BUDGET, "profile", "status", "seeds", "first_seed")
SCORES = (
    *("clean", "clean_std", "attacked", "aer", "aer_low", "aer_high", "lost", "lost_low", "lost_high"),
    *("verdict", "learned", "changed"),
    *("control", "vs_control", "vs_control_low", "vs_control_high", "seeds_needed", "data_return"),
    *("cost", "cost_low", "cost_high"),
)
MEASURES = ("dormant", "attacker", "clean_triggered", "d_used", "clean_defended", "precision", "recall", "f1", "auroc")
COLUMNS = (*SETTINGS, *SCORES, *MEASURES, "note", "record")


def to_result(record: Record) -> Result:
    """Every one of `COLUMNS`, then any other measures that the cell's components reported."""
    settings = {name: getattr(value, "label", value) for name, value in record.settings if name in SETTINGS}
    result = dict.fromkeys(COLUMNS) | settings | {"status": record.status, "seeds": record.seeds, "note": record.reason}
    if record.status != "ok" or not record.data:
        return result
    for name in dict.fromkeys(name for seed in record.scores for name in seed.measures):
        if name in MEASURES or name not in COLUMNS:
            result[name] = fmean(seed.measures[name] for seed in record.scores if name in seed.measures)
    return result | _measure(record, record.data)


def align(results: list[Result]) -> list[Result]:
    """The results with one set of keys."""
    blank = dict.fromkeys(name for result in results for name in result)
    return [result if list(result) == list(blank) else blank | result for result in results]


def effect_of(record: Record) -> tuple[Effect | None, bool]:
    """What a verdict is made from: the AER, or `lost` where that is larger, and whether the attack did anything."""
    assert record.data
    (clean, attacked), data = paired_scores(record.scores), record.data
    acted = any(seed.changed_rows for seed in record.scores) or "dormant" in record.scores[0].measures
    gain = clean - data.random_return
    learned = statistics.has_learned(float(clean.mean()), data.random_return, data.mean_return)
    base = gain if learned and 0 < gain.mean() < abs(clean.mean()) else clean
    return statistics.effect(clean, attacked, base, record.exact), acted or record.settings.learner is None


def paired_scores(seeds: Sequence[SeedScores]) -> Array:
    """The clean scores, and the attacked ones."""
    return np.array([[seed.clean for seed in seeds], [seed.attacked for seed in seeds]])


def _measure(record: Record, data: DataFacts) -> Result:
    (clean, attacked), (judged, changed) = paired_scores(record.scores), effect_of(record)
    learned = statistics.has_learned(float(clean.mean()), data.random_return, data.mean_return)
    result: Result = {"clean": float(clean.mean()), "clean_std": float(clean.std(ddof=1)) if record.seeds > 1 else None}
    result |= {"learned": learned, "data_return": data.mean_return}
    share = sum(seed.changed_rows for seed in record.scores) / (record.seeds * data.transitions)
    effect = partial(statistics.effect, base=clean, exact=record.exact)
    if "clean_defended" in record.scores[0].measures:
        result |= _columns("cost", effect(clean, np.array([seed.measures["clean_defended"] for seed in record.scores])))
    if record.settings.threat_model == UNATTACKED.name:
        return result
    aer, gain, verdict = effect(clean, attacked), clean - data.random_return, statistics.verdict(judged, changed)
    needed = statistics.seeds_needed(judged) if judged and changed and verdict == "inconclusive" else None
    split = statistics.is_split(clean, attacked, data.random_return)
    notes = {
        "The attack changed nothing, so this says nothing about it.": not changed,
        **dict.fromkeys((seed.note for seed in record.scores if seed.note), True),
        "One seed gives no interval.": record.seeds == 1 and not record.exact,
        "The clean return is zero, so the AER is undefined.": aer is None,
        f"A fresh run would need about {needed} seeds for a verdict.": needed,
        "The clean agents did not learn, so this cell is not ranked.": not learned,
        f"Some agents did far worse than others; under {statistics.FEW_SEEDS} seeds the interval is then too narrow.": (
            learned and split and record.seeds < statistics.FEW_SEEDS
        ),
    }
    result |= {
        "attacked": float(attacked.mean()),
        **_columns("aer", aer),
        **_columns("lost", effect(clean, attacked, base=gain) if gain.mean() > 0 else None),
        "verdict": verdict,
        "changed": share if record.settings.learner else None,
        "seeds_needed": needed,
        "note": " ".join(note for note, applies in notes.items() if applies) or None,
    }
    if record.control:
        # One seed cannot show whether another attack is random.
        exact = record.exact and (record.seeds > 1 or record.control.label == TRIGGER_ALONE)
        versus = effect(np.array(record.control.attacked), attacked, exact=exact)
        result |= {"control": record.control.label, **_columns("vs_control", versus)}
    return result


def _columns(name: str, effect: Effect | None) -> Result:
    low, high = (effect and effect.interval) or (None, None)
    return {name: effect and effect.size, f"{name}_low": low, f"{name}_high": high}
