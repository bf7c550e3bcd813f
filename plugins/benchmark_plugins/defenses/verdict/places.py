"""Where in a log the flagged rows lie."""

from typing import Any

import numpy as np

from benchmark import Array, Dataset
from benchmark_plugins.dynamics.misfit import Inconsistencies, Transitions

MOST_LISTED, MOST_SAID = 100, 5


def locate(data: Dataset, detection: Inconsistencies, blamed: set[str]) -> tuple[dict[str, Any], list[str]]:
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
    if blamed and "observations" not in blamed:  # they miss too, but only because another field is wrong
        columns = ["reward"] if "rewards" in blamed else []
    if columns:
        lines.append(f"Furthest out: {', '.join(columns[: 2 * MOST_SAID])}.")
    return {"flagged_episodes": len(episodes), "where": places, "columns": columns}, lines


def _columns(data: Dataset, detection: Inconsistencies, rows: Array) -> list[str]:
    """A stamp's, or those whose miss at the flagged rows is many times their usual one."""
    if detection.stamp:
        return [f"observation {column}" for column in detection.stamp]
    model, parts, valid = detection.model, detection.parts, np.flatnonzero(data.has_next)
    steps, rows = Transitions.of(data, model.columns), rows[data.has_next[rows]]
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
