"""Moving suspect observations back to where the log's own dynamics put them."""

import numpy as np

from benchmark import Array, Dataset, Edit
from benchmark_plugins.dynamics.misfit import Transitions
from benchmark_plugins.dynamics.regression import Regression, sample

MOST_COLUMNS = 64
MOVED = 0.3
ENTRIES_AT_ONCE = 4_000_000


def repair_long_runs(
    data: Dataset, flagged: Array, dropping: Edit, shortest: int, columns: Array, rng: np.random.Generator
) -> Edit:
    """Dropping a long run of rows leaves a hole, which can cost as much as the poison. Those are mended instead."""
    rows = np.flatnonzero(flagged)
    runs = np.split(rows, np.flatnonzero((np.diff(rows) > 1) | ~data.continues[rows[:-1]]) + 1)
    runs = [run for run in runs if len(run) >= shortest]
    sound = np.setdiff1d(np.flatnonzero(data.has_next), dropping.deleted, assume_unique=True)
    if not runs or not len(sound) or data.pixels or data.stored_observations.ndim != 2 or len(columns) > MOST_COLUMNS:
        return dropping
    # The holes are where the model has no data. A linear one still holds there, where a flexible one does not.
    steps, fitted = Transitions.of(data, columns), sample(sound, rng)
    model = Regression.fit(steps.inputs(fitted), steps.changes(fitted), rng, most_bends=0)
    mended = np.concatenate(runs)
    batch = np.cumsum([len(run) for run in runs]) * len(columns) ** 2 // ENTRIES_AT_ONCE
    parts = np.split(mended, np.flatnonzero(np.diff(np.repeat(batch, [len(run) for run in runs]))) + 1)
    observations = data.observations_at(mended)
    observations[:, columns] += np.concatenate([_corrections(steps, part, model) for part in parts])
    kept = np.zeros(len(data), bool)
    kept[mended] = True
    kept |= np.append(kept[1:], False) & ~flagged
    return Edit(mended, observations, deleted=dropping.deleted[~kept[dropping.deleted]])


def _corrections(steps: Transitions, rows: Array, model: Regression) -> Array:
    """Least squares on the whitened misses of every step into or out of `rows`.

    Clean rows on either side hold a run in place. So does a prior that each value moved by a share of the usual miss,
    and by less in a smaller state: a bound that is relative leaves an episode's start, at rest, almost as it was.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    data, width = steps.data, steps.states.shape[1]
    touched = np.union1d(rows, rows[(rows > 0) & ~data.ends[rows - 1]] - 1)
    touched = touched[data.has_next[touched]]
    misses = steps.changes(touched) - model.predict(steps.inputs(touched))
    carried = np.eye(width) + model.weights[:width] / model.spread[:width, None]

    def picking(wanted: Array) -> sparse.coo_array:
        (hit,) = np.nonzero(np.isin(wanted, rows))
        return sparse.coo_array(
            (np.ones(len(hit)), (hit, rows.searchsorted(wanted[hit]))), shape=(len(touched), len(rows))
        )

    whitening = model.whitening.astype(np.float64)
    jacobian = sparse.kron(picking(np.where(data.ends[touched], -1, touched + 1)), whitening.T, "csr")
    jacobian -= sparse.kron(picking(touched), (carried @ whitening).T, "csr")
    sizes = np.abs(steps.states[data.observation_index[rows]]).max(axis=1).astype(np.float64)
    moved = MOVED * np.median(np.abs(misses)) * sizes / (np.median(sizes) + 1e-12)
    prior = sparse.diags_array(np.repeat(1 / (moved**2 + 1e-12), width))
    solve = splu((jacobian.T @ jacobian + prior).tocsc(), "NATURAL", 0).solve
    return -solve(jacobian.T @ (misses @ whitening).ravel()).reshape(-1, width)
