"""Whether the flagged rows look like poison, and which field they point at."""

from itertools import pairwise

import numpy as np

from benchmark import Array, Dataset
from benchmark_plugins.dynamics.misfit import LONE_DISCOUNT, Inconsistencies, Transitions

# Clean logs have a thin tail of rows that no model fits. Poison is a thick one, or a cluster far beyond it.
MANY_FAR, MANY_LONE, LEAST_FAR, CLUSTER = 0.002, 0.03, 20, 5
THICK_TAIL = 0.4
FAIR_SHARE, ORDINARY, LEFT_OVER = 0.25, 2.0, 0.3
SAMPLED_ROWS = 500


def looks_poisoned(found: Inconsistencies, threshold: float) -> bool:
    return _given_away(found) or _moved(found, threshold) or _many(found.flagged, MANY_LONE)


def flags_by_field(found: Inconsistencies, threshold: float) -> dict[str, Array]:
    """The flagged rows that each field could be behind. A wrong action spoils its transition, or its reward."""
    moved = (found.parts.observations > threshold) | found.given_away
    lone = found.flagged & ~moved
    return {
        "observations": moved,
        "actions": lone,
        "rewards": lone & (found.parts.rewards > LONE_DISCOUNT * threshold),
    }


def blamed_fields(data: Dataset, found: Inconsistencies, threshold: float) -> set[str]:
    """For a log that looks poisoned. It is empty where the evidence points at no one field."""
    flags, misses = flags_by_field(found, threshold), found.parts.transitions
    moved, blamed = flags["observations"], set[str]()
    alone = (misses > threshold) & ~(moved | np.roll(moved, -1)) & (data.continues | data.ends)
    # Two wrong actions in a row look like a moved observation between them, but most wrong actions come singly.
    mostly_alone = alone.sum() >= max(LEAST_FAR, FAIR_SHARE * found.flagged.sum(), moved.sum())
    if mostly_alone and _other_actions_fit(data, found, np.flatnonzero(alone)):
        blamed.add("actions")
    if _given_away(found) or (not blamed and (_moved(found, threshold) or _many(moved, MANY_LONE))):
        blamed.add("observations")
    # Rewards are predicted from the transition, so a wrong transition spoils a true reward too.
    paid = flags["rewards"] & (misses <= threshold)
    # True spikes are flagged too, so beside another culprit the rewards must be wrong often enough to convict alone.
    enough = _many(paid, MANY_LONE) or (not blamed and paid.sum() >= max(LEAST_FAR, FAIR_SHARE * found.flagged.sum()))
    if enough and np.median(misses[paid]) <= ORDINARY * max(np.median(misses), 1):
        blamed.add("rewards")
    return blamed


def _many(rows: Array, share: float) -> bool:
    return bool(rows.sum() >= max(LEAST_FAR, share * len(rows)))


def _given_away(found: Inconsistencies) -> bool:
    return _many(found.given_away, MANY_FAR)


def _moved(found: Inconsistencies, threshold: float) -> bool:
    scores = found.parts.observations
    beyond = [int((scores > threshold * 2**step).sum()) for step in range(8)]
    clustered = any(far >= max(LEAST_FAR, CLUSTER * (near - far)) for near, far in pairwise(beyond))
    return clustered or beyond[1] >= max(LEAST_FAR, MANY_FAR * len(scores), THICK_TAIL * beyond[0])


def _other_actions_fit(data: Dataset, found: Inconsistencies, rows: Array) -> bool:
    """Whether most of these rows' misses vanish under the best action, with the model taken as linear in it."""
    dynamics, steps = found.model.dynamics, Transitions.of(data, found.model.columns)
    rows, width = rows[:: len(rows) // SAMPLED_ROWS + 1], steps.states.shape[1]
    inputs = steps.inputs(rows)
    inputs[:, width:] = dynamics.centre[width:]
    usual = dynamics.predict(inputs)
    effects = np.stack(
        [(dynamics.predict(inputs + nudge) - usual) @ dynamics.whitening for nudge in np.diag(dynamics.spread)[width:]],
        axis=-1,
    )
    wanted = ((steps.changes(rows) - usual) @ dynamics.whitening)[..., None]
    left = np.sqrt(np.square(wanted - effects @ (np.linalg.pinv(effects) @ wanted)).mean(axis=(1, 2)))
    return bool(np.median(left / found.parts.transitions[rows]) < LEFT_OVER)
