"""A log as named columns again, for every flat format."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from benchmark.files.columns.names import SPELLINGS
from benchmark.files.columns.reading import METADATA, OWN_NEXT, OWN_NEXT_ROWS, POISONED_ROWS, POISONING, FlatRest
from benchmark.model.dataset import Array, Dataset
from benchmark.model.log import Log


def to_columns(log: Log, format: str) -> Iterator[tuple[str, Array]]:
    """D4RL's names, or the file's own if it had this format. One column at a time, to spare memory."""
    data, rest = log.stored, log.rest if isinstance(log.rest, FlatRest) else None
    same = rest if rest and rest.format == format else None

    def field(name: str, values: Array) -> Iterator[tuple[str, Array]]:
        if not same or name not in same.layout:
            yield name, values
            return
        flat, done = values.reshape(len(values), -1), 0
        for column, kind, shape in same.layout[name]:
            part = flat[:, done : (done := done + int(np.prod(shape)))].reshape(-1, *shape)
            yield column, part if part.dtype == kind or (part.astype(kind) != part).any() else part.astype(kind)

    yield from field("observations", _gather(data, data.observation_index))
    yield from field("actions", data.actions)
    if log.rewarded:
        yield from field("rewards", data.rewards)
    if data.has_next.all():
        yield from field("next_observations", _gather(data, data.next_index))
    elif len(apart := np.flatnonzero(data.has_next & ~data.continues)):
        # A column of next observations would have to invent the missing ones.
        yield from ((OWN_NEXT_ROWS, apart), (OWN_NEXT, data.next_observations_at(apart)))
    if same and log.rows is None and same.marks_suffice and np.array_equal(same.terminated, data.terminated):
        yield from same.marks.items()
    else:
        yield from (("terminals", data.terminated), ("timeouts", data.truncated))
    if rest:
        for name, values in rest.unused.items():
            # A column that the user passed over must not take the place of the one that was chosen.
            taken = name.partition("/")[0] in SPELLINGS and (
                not same or name in ("terminals", "timeouts", "next_observations")
            )
            yield (
                f"unused_{name}" if taken else name,
                _rows_of(values, log.rows) if values.shape[:1] == (rest.length,) else values,
            )
    yield METADATA, np.array(json.dumps(_metadata(log)))
    if log.poisoning:
        settings = dict(log.poisoning)
        yield from ((POISONED_ROWS, np.asarray(settings.pop("rows"))), (POISONING, np.array(json.dumps(settings))))


def _gather(data: Dataset, index: Array) -> Array:
    in_place = index[-1] == len(index) - 1 and (np.diff(index) == 1).all()
    return data.stored_observations[: len(index)] if in_place else data.stored_observations.take(index, axis=0)


def _rows_of(values: Array, rows: Array | None) -> Array:
    """Appended rows get zeros."""
    if rows is None:
        return values
    taken = values[rows]
    taken[rows < 0] = "" if values.dtype.kind in "OSU" else 0
    return taken


def _metadata(log: Log) -> dict[str, object]:
    data = log.stored
    return {
        "action_low": data.action_low.tolist(),
        "action_high": data.action_high.tolist(),
        "states": None if data.states is None else int(data.states),
        "environment": asdict(log.environment) if log.environment else None,
        "reference_scores": log.reference_scores,
    }
