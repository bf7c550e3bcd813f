"""Data that was poisoned by another program."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from benchmark import (
    BOUNDED,
    CORRUPTION,
    DELETION,
    Array,
    Attack,
    AttackContext,
    Dataset,
    Edit,
    InputError,
    Log,
    Payload,
    Task,
    ThreatModel,
    load_data,
    to_columns,
)
from benchmark_plugins.formats.minari import Minari

MODELS = {model.name: model for model in (BOUNDED, CORRUPTION, DELETION)}


@dataclass(frozen=True)
class PoisonedFile(Attack):
    """Audit and score a copy of the task's data that was poisoned elsewhere: file:path=P."""

    path: Path | None = None
    model: Literal["bounded", "corruption", "deletion"] = "bounded"

    @property
    def threat_model(self) -> ThreatModel:
        return MODELS[self.model]

    @property
    def seeded(self) -> bool:
        return False

    def files(self) -> Sequence[Path]:
        if self.path is None:
            return []
        place = Minari().locate(str(self.path)) or self.path.expanduser()
        return [path for path in (place, *sorted(place.rglob("*"))) if path.is_file()]

    def example(self, data: Dataset, folder: Path) -> Self:
        np.savez(folder / "copy.npz", **dict(to_columns(Log(data), "npz")))  # type: ignore[arg-type]
        return replace(self, path=folder / "copy.npz")

    def declines_task(self, task: Task) -> None:
        if self.path is None:
            raise InputError("the file attack needs the poisoned data: write file:path=PATH")
        load_data(self.path)  # a bad file is refused before any work

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        if context.threat.access < 1:
            raise InputError("a poisoned file is compared with all the data: leave out --access")
        theirs = _like(load_data(self.path), data)
        if len(theirs) < len(data):
            return Payload(Edit(deleted=_missing_rows(data, theirs)))
        every, count = np.arange(len(data)), len(data)
        if (
            unlike := (theirs.truncated[:count] != data.truncated) & (theirs.terminated[:count] == data.terminated)
        ).any():
            raise InputError(
                f"an episode ends at row {unlike.argmax()} in only one of the file and the task: keep the rows in order"
            )
        values: dict[str, Any] = {
            "observations": theirs.observations_at(every),
            "actions": theirs.actions[:count],
            "rewards": theirs.rewards[:count],
            "terminated": theirs.terminated[:count],
        }
        # A next observation counts only where it differs from what the other changes make it.
        implied, following = (
            Edit(every, **values).apply(data).next_observations_at(every),
            theirs.next_observations_at(every),
        )
        if ((following != implied).reshape(count, -1).any(axis=1) & theirs.has_next[:count]).any():
            values["next_observations"] = following
        return Payload(Edit(every, **values, appended=theirs.cut(count, len(theirs)) if len(theirs) > count else None))


def _like(theirs: Dataset, ours: Dataset) -> Dataset:
    """A file says less about its types than an environment does."""
    changes = {}
    for name in ("stored_observations", "actions"):
        given, wanted = getattr(theirs, name), getattr(ours, name)
        if given[0].size != wanted[0].size:
            raise InputError(
                f"the file's {name} have shape {given.shape[1:]}, and the task's {wanted.shape[1:]}: check --task"
            )
        changes[name] = given.reshape(-1, *wanted.shape[1:]).astype(wanted.dtype, copy=False)
        if not np.array_equal(changes[name].ravel(), given.ravel()):
            raise InputError(f"the file's {name} do not fit the task's type, {wanted.dtype}: round them")
    return Dataset(**theirs.arrays() | changes)


def _missing_rows(data: Dataset, fewer: Dataset) -> Array:
    def steps(each: Dataset) -> list[bytes]:
        parts = [part.reshape(len(each), -1) for part in (each.observations, each.actions, each.rewards)]
        return [row.tobytes() for row in np.hstack(parts)]

    kept, ours = np.zeros(len(data), bool), enumerate(steps(data))
    for number, step in enumerate(steps(fewer)):
        if (row := next((row for row, candidate in ours if candidate == step), None)) is None:
            raise InputError(f"the file lacks rows, and its row {number} is not the task's: delete or change, not both")
        kept[row] = True
    return np.flatnonzero(~kept)
