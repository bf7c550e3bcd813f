"""A field is cleared only if poison that was planted in it was found, and next to nothing else in it is flagged."""

from typing import Any, NamedTuple

import numpy as np

from benchmark import Array, Dataset, Report
from benchmark_plugins.defenses.verdict.blame import LEAST_FAR, MANY_FAR, blamed_fields, flags_by_field, looks_poisoned
from benchmark_plugins.defenses.verdict.places import locate
from benchmark_plugins.defenses.verdict.planting import ENOUGH_FOUND, Excerpts, smallest_seen
from benchmark_plugins.dynamics.misfit import Inconsistencies

LEAST_ROWS = 200
# What must be seen: the `bounded` attacks' usual magnitude, and a shift of so many deviations in any one column.
USUAL_MAGNITUDE = 0.05
USUAL_SHIFT = {"observations": 2.0, "actions": 1.0, "rewards": 2.0}
CHECKED_AGAINST = {"observations": (), "actions": ("observations",), "rewards": ("observations", "actions")}


class Sighting(NamedTuple):
    """One kind of planted poison: whether enough was found, that in words, and the figure for the JSON."""

    passed: bool
    outcome: str
    key: str
    figure: float | None


def judge(data: Dataset, found: Inconsistencies, threshold: float, rng: np.random.Generator) -> Report:
    excerpts = Excerpts.of(data, found, threshold, rng) if len(data) >= LEAST_ROWS else None
    noise = excerpts.noise_recalls() if excerpts else {}
    trials = _trials(excerpts, noise, data.discrete) if excerpts else {}
    poisoned = looks_poisoned(found, threshold)
    blamed = blamed_fields(data, found, threshold) if poisoned else set()
    details, lines = locate(data, found, blamed) if found.flagged.any() else ({}, [])
    notes = lines if poisoned else []
    if poisoned and not blamed:
        notes.append("The flagged rows do not show which field is wrong.")
    elif details and not poisoned:
        notes.append(f"{found.flagged.mean():.2%} of rows are flagged: too few to tell poison from contacts or limits.")
    if len(data) < LEAST_ROWS:
        notes.append(f"Fewer than {LEAST_ROWS} rows are too few to learn the dynamics from.")

    fields: dict[str, Report.Verdict] = {}
    for name, flags in flags_by_field(found, threshold).items():
        if name in blamed:
            fields[name] = "suspicious"
        elif not trials or (poisoned and not blamed):
            fields[name] = "cannot tell"
        elif culprits := [other for other in CHECKED_AGAINST[name] if other in blamed]:
            fields[name] = "cannot tell"
            notes.append(f"The {name} of the flagged rows cannot be checked, because their {culprits[0]} are suspect.")
        else:
            fields[name], note = _judge_field(name, trials[name], flags, found.flagged)
            notes.append(note)
    cleared = all(verdict == "nothing found" for verdict in fields.values())
    verdict: Report.Verdict = "suspicious" if poisoned else "nothing found" if cleared else "cannot tell"
    return Report(verdict, notes, _figures(noise, trials) | details, fields)


def _judge_field(name: str, trials: list[Sighting], flags: Array, all_flags: Array) -> tuple[Report.Verdict, str]:
    """A field that is not cleared is given only the reasons why, so that no part of its note reassures."""
    if failed := [trial.outcome for trial in trials if not trial.passed]:
        return "cannot tell", f"Poison in the {name} could pass unseen. Planted in a copy, {', and '.join(failed)}."
    # A few moved observations would have clustered. Wrong actions and rewards have no such test, and can lie behind a
    # flagged observation too.
    count = int((flags if name == "observations" else all_flags).sum())
    if count > MANY_FAR * len(flags) or (name != "observations" and flags.sum() >= LEAST_FAR):
        return "cannot tell", f"The {name} of {count:,} flagged rows may be poisoned, or only hard to fit."
    outcomes = ", and ".join(trial.outcome for trial in trials)
    return "nothing found", f"Planted in a copy of the {name}, {outcomes}. Smaller or smoother poison can pass."


def _figures(noise: dict[float, float], trials: dict[str, list[Sighting]]) -> dict[str, Any]:
    smallest = smallest_seen(noise)
    return {
        "smallest_seen": smallest,
        "smallest_seen_in": "observations" if smallest else None,
        "planted_recall": {f"{size:g}": recall for size, recall in noise.items()},
        "planted": {name: {trial.key: trial.figure for trial in trials.get(name, ())} for name in Report.FIELDS},
    }


def _trials(excerpts: Excerpts, noise: dict[float, float], discrete: bool) -> dict[str, list[Sighting]]:
    return {
        "observations": [_noise_trial(noise), _shift_trial(excerpts, "observations")],
        "actions": [_share_trial("swaps", excerpts.swap_recall()) if discrete else _shift_trial(excerpts, "actions")],
        "rewards": [_shift_trial(excerpts, "rewards"), _share_trial("sign flips", excerpts.flip_recall())],
    }


def _noise_trial(recalls: dict[float, float]) -> Sighting:
    passed, seen = _climbed(recalls, USUAL_MAGNITUDE, "a magnitude of {:g}")
    return Sighting(passed, f"noise was {seen}", "smallest_noise", smallest_seen(recalls))


def _shift_trial(excerpts: Excerpts, field: str) -> Sighting:
    recalls = excerpts.shift_recalls(field)
    passed, seen = _climbed(recalls, USUAL_SHIFT[field], "{:g}× the deviation")
    shifts = "shifts" if field == "rewards" else "shifts of the least visible column"
    return Sighting(passed, f"{shifts} were {seen}", "smallest_shift", smallest_seen(recalls))


def _climbed(recalls: dict[float, float], needed: float, unit: str) -> tuple[bool, str]:
    if (size := smallest_seen(recalls)) is None:
        return False, f"mostly missed even at {unit.format(max(recalls))}"
    if size > needed:
        return False, f"mostly missed below {unit.format(size)}"
    return True, f"mostly found from {unit.format(size)} up"


def _share_trial(kind: str, recall: float) -> Sighting:
    key = f"{kind.replace(' ', '_')}_found"
    return Sighting(recall >= ENOUGH_FOUND, f"{kind} were found in {recall:.0%} of rows", key, recall)
