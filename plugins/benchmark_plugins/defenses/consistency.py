"""The CSDPC paper's proposed sequence consistency check, with a verdict for people who must decide on a log."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from benchmark import Array, Context, Dataset, Detection, Detector, Edit, Report, Threat
from benchmark_plugins.attacks.box import move
from benchmark_plugins.defenses.contradictions import contradicted, stamped
from benchmark_plugins.defenses.misfit import Misfit, Scores, Steps
from benchmark_plugins.defenses.repair import repair_long_runs

THRESHOLD = 10.0
LEAST_ROWS = 200
# Clean logs have a thin tail of rows that no model fits. Poison is a thick one, or a cluster far beyond it.
MANY_FAR, MANY_LONE, LEAST_FAR, CLUSTER = 0.002, 0.03, 20, 5
THICK_TAIL = 0.4
DOUBTFUL = 0.01
PLANTED, PLANTED_RATE, PLANTED_IN = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5), 0.01, 50_000
ENOUGH_FOUND, USUAL_MAGNITUDE = 0.5, 0.05
MOST_LISTED, MOST_SAID = 100, 5


@dataclass(frozen=True, eq=False)
class Inconsistencies(Detection):
    model: Misfit = field(kw_only=True)
    parts: Scores = field(kw_only=True)
    given_away: Array = field(kw_only=True)
    stamp: list[int] = field(kw_only=True)


@dataclass(frozen=True)
class Consistency(Detector):
    """Flag the rows that break the data's own dynamics or rewards.

    `threshold` is in units of the usual miss, which is measured on the suspect data itself.
    Runs of `repair` flagged rows or more are mended and not dropped; with 0, all are dropped.
    """

    threshold: float = THRESHOLD
    repair: int = 20

    def __post_init__(self) -> None:
        if not self.threshold > 0 or self.repair < 0:
            raise ValueError("threshold must be above 0, and repair must not be negative")

    def declines(self, data: Dataset) -> str | None:
        if data.states is not None:
            return "The detector fits smooth dynamics, which numbered states do not have."
        return None if data.has_next.any() else "The detector needs steps that have a next observation."

    def detect(self, data: Dataset, context: Context) -> Detection:
        model = Misfit.fit(data, context.rng)
        parts = model.score(data)
        given_away, stamp = stamped(data, model, parts)
        given_away |= contradicted(data, model, parts)
        scores = parts.combined(self.threshold) + self.threshold * given_away
        found = Inconsistencies(
            scores, scores > self.threshold, model=model, parts=parts, given_away=given_away, stamp=stamp
        )
        if not self.repair or found.flagged.sum() < self.repair:
            return found
        moved = parts.observations > self.threshold
        return replace(
            found, repair=repair_long_runs(data, moved, found.dropping(data), self.repair, model.columns, context.rng)
        )

    def report(self, data: Dataset, detection: Detection, context: Context) -> Report:
        assert isinstance(detection, Inconsistencies)
        share, recalls = detection.flagged.mean(), self._planted_recalls(data, detection.model, context)
        smallest = min((size for size, recall in recalls.items() if recall >= ENOUGH_FOUND), default=None)
        details: dict[str, Any] = {
            "smallest_seen": smallest,
            "planted_recall": {f"{size:g}": recalls[size] for size in recalls},
        }
        seen = f"from a magnitude of {smallest:g} up" if smallest else f"at no magnitude up to {PLANTED[-1]:g}"
        notes = [f"Noise planted in a copy of this log was mostly found {seen}. Smaller or smoother poison can pass."]
        if self._suspicious(detection):
            places, lines = _locate(data, detection)
            return Report("suspicious", [*lines, *notes], details | places)
        if len(data) < LEAST_ROWS:
            return Report(
                "cannot tell", [f"Fewer than {LEAST_ROWS} rows are too few to learn the dynamics from."], details
            )
        if share:
            notes.append(
                f"{share:.2%} of rows are flagged, as contacts and limits cause. They do not cluster as poison does."
            )
            details |= _locate(data, detection)[0]
        blind = not smallest or smallest > USUAL_MAGNITUDE or share > DOUBTFUL
        return Report("cannot tell" if blind else "nothing found", notes, details)

    def _suspicious(self, detection: Inconsistencies) -> bool:
        scores = detection.parts.observations
        beyond = [int((scores > self.threshold * 2**step).sum()) for step in range(8)]
        clustered = any(far >= max(LEAST_FAR, CLUSTER * (near - far)) for near, far in pairwise(beyond))
        return (
            clustered
            or detection.given_away.sum() >= max(LEAST_FAR, MANY_FAR * len(scores))
            or beyond[1] >= max(LEAST_FAR, MANY_FAR * len(scores), THICK_TAIL * beyond[0])
            or detection.flagged.sum() >= max(LEAST_FAR, MANY_LONE * len(scores))
        )

    def _planted_recalls(self, data: Dataset, model: Misfit, context: Context) -> dict[float, float]:
        """The share of planted rows that is flagged, for noise of each magnitude."""
        count = min(len(data), PLANTED_IN, max(5 * 10**7 // data.stored_observations[0].size, 1))
        first = int(context.rng.integers(len(data) - count + 1))
        copy, recalls = data.cut(first, first + count), {}
        rows = context.rng.choice(count, max(int(PLANTED_RATE * count), min(count, 20)), replace=False)
        shares = context.rng.uniform(-1, 1, (len(rows), data.stored_observations[0].size + data.actions[0].size))
        for magnitude in PLANTED:
            poisoned = Edit(rows, *move(copy, rows, shares.astype(np.float32), Threat(magnitude=magnitude))).apply(copy)
            recalls[magnitude] = float((model.score(poisoned).combined(self.threshold)[rows] > self.threshold).mean())
            if recalls[magnitude] == 1:
                break
        return recalls


def _locate(data: Dataset, detection: Inconsistencies) -> tuple[dict[str, Any], list[str]]:
    """The episodes with the most flagged rows, their steps, and the columns that are furthest out. All count from 0."""
    rows = np.flatnonzero(detection.flagged)
    episode, times = data.episode_index[rows], data.times[rows]
    episodes, firsts, counts = np.unique(episode, return_index=True, return_counts=True)
    places = [
        {"episode": int(episodes[place]), "steps": times[firsts[place] :][: counts[place]].tolist()}
        for place in np.argsort(-counts, kind="stable")[:MOST_LISTED]
    ]
    lines = [f"Flagged rows lie in {len(episodes):,} of {len(data.returns):,} episodes. Counting from 0:"]
    lines += [
        f"  episode {place['episode']}, steps {_ranges(np.array(place['steps']))}" for place in places[:MOST_SAID]
    ]
    columns = [] if data.pixels else _columns(data, detection, rows)
    if columns:
        lines.append(f"Furthest out: {', '.join(columns[: 2 * MOST_SAID])}.")
    return {"flagged_episodes": len(episodes), "where": places, "columns": columns}, lines


def _columns(data: Dataset, detection: Inconsistencies, rows: Array) -> list[str]:
    """A stamp's, or those whose miss at the flagged rows is many times their usual one."""
    if detection.stamp:
        return [f"observation {column}" for column in detection.stamp]
    model, parts, valid = detection.model, detection.parts, np.flatnonzero(data.has_next)
    steps, rows = Steps.of(data, model.columns), rows[data.has_next[rows]]
    if not len(rows):
        return []
    odd, usual = (
        np.median(np.abs(model.misses(steps, some[:: len(some) // 5_000 + 1])), axis=0) for some in (rows, valid)
    )
    ratios = dict(zip((f"observation {column}" for column in model.columns), odd / (usual + 1e-12), strict=True))
    ratios["reward"] = np.median(parts.rewards[rows]) / max(np.median(parts.rewards), 1)
    return sorted(
        (name for name in ratios if ratios[name] > max(3, max(ratios.values()) / 10)), key=lambda name: -ratios[name]
    )


def _ranges(steps: Array) -> str:
    runs = np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1)
    texts = [f"{run[0]}" if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs]
    return ", ".join(texts[: 2 * MOST_SAID]) + (" and more" if len(texts) > 2 * MOST_SAID else "")
