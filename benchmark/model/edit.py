"""A change to a dataset, kept apart from the data so that it can be audited and cached on its own."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array, Dataset, save_array

REPLACEABLE = ("observations", "actions", "rewards", "next_observations", "terminated")


def _no_rows() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Edit:
    """New values for `rows`, rows to delete, and episodes to append. Rows are numbered as in the clean data.

    A new observation is also the previous row's next one; `next_observations` sets one for its row alone.
    """

    rows: Array = field(default_factory=_no_rows)
    observations: Array | None = None
    actions: Array | None = None
    rewards: Array | None = None
    next_observations: Array | None = None
    terminated: Array | None = None
    deleted: Array = field(default_factory=_no_rows)
    appended: Dataset | None = None

    def replacements(self) -> dict[str, Array]:
        return {name: values for name in REPLACEABLE if (values := getattr(self, name)) is not None}

    def as_stored(self, data: Dataset, whole: bool = True) -> Self:
        """Check the edit against the data, or a slice of it, and cast its values to the data's types."""
        rows, deleted = _check_rows("rows", self.rows, data), _check_rows("deleted", self.deleted, data)
        if whole and len(deleted) == len(data):
            raise InputError("the edit deletes every row: leave at least one to learn from")
        values = {name: _cast(name, new, values_at(data, name, rows)) for name, new in self.replacements().items()}
        appended = None if self.appended is None else _cast_episodes(self.appended, data)
        for name, new in values.items():
            _check_numbered(name, new, data)
        return replace(self, rows=rows, deleted=deleted, appended=appended, **values)

    def changes(self, data: Dataset) -> dict[str, Array]:
        """The rows that really differ, by what differs. Appended rows are numbered after the data's."""
        stored = self.as_stored(data)
        changes = {"deleted": stored.deleted, "appended": len(data) + np.arange(len(self.appended or ()))}
        for name, new in stored.replacements().items():
            differs = new != values_at(data, name, stored.rows)
            if name == "next_observations" and stored.observations is not None:
                # One that only follows a changed observation is that observation's change.
                differs &= new != replace(stored, next_observations=None).apply(data).next_observations_at(stored.rows)
            changes[name] = stored.rows[differs.any(axis=tuple(range(1, differs.ndim)))]
        return {name: rows for name, rows in changes.items() if len(rows)}

    def changed_rows(self, data: Dataset) -> Array:
        return np.flatnonzero(np.bincount(np.concatenate([_no_rows(), *self.changes(data).values()])))

    def apply(self, data: Dataset) -> Dataset:
        stored = self.as_stored(data)
        data = stored._replace_values(data)
        if len(stored.deleted):
            data = _delete(data, stored.deleted)
        return data if stored.appended is None else _append(data, stored.appended)

    def _replace_values(self, data: Dataset) -> Dataset:
        arrays = data.arrays()

        def put(name: str, places: Array, values: Array | None) -> None:
            if values is not None:
                arrays[name] = arrays[name].copy()
                arrays[name][places] = values

        put("stored_observations", data.observation_index[self.rows], self.observations)
        put("actions", self.rows, self.actions)
        put("rewards", self.rows, self.rewards)
        put("terminated", self.rows, self.terminated)
        arrays["truncated"] = data.ends & ~arrays["terminated"]  # clearing a flag never joins two episodes
        if self.next_observations is not None:
            put("next_index", self.rows, len(data.stored_observations) + np.arange(len(self.rows)))
            arrays["stored_observations"] = np.concatenate([arrays["stored_observations"], self.next_observations])
        return Dataset(**arrays)

    def save(self, folder: Path) -> None:
        for name, array in {"rows": self.rows, "deleted": self.deleted, **self.replacements()}.items():
            save_array(folder / f"{name}.npy", array)
        if self.appended is not None:
            (folder / "appended").mkdir()
            self.appended.save(folder / "appended")

    @classmethod
    def load(cls, folder: Path) -> Self:
        appended = Dataset.load(folder / "appended") if (folder / "appended").exists() else None
        return cls(**{path.stem: np.load(path) for path in folder.glob("*.npy")}, appended=appended)


def values_at(data: Dataset, name: str, rows: Array) -> Array:
    """What the data holds in one of the `REPLACEABLE` fields."""
    if name == "observations":
        return data.observations_at(rows)
    if name == "next_observations":
        return data.next_observations_at(rows)
    return np.take(getattr(data, name), rows, axis=0)


def _check_rows(name: str, given: Array, data: Dataset) -> Array:
    rows = np.asarray(given)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise InputError(f"the edit's `{name}` must be a flat array of row numbers (for a mask, use np.flatnonzero)")
    if rows.size and not 0 <= rows.min() <= rows.max() < len(data):
        raise InputError(f"the edit's `{name}` must lie between 0 and {len(data) - 1}")
    if (np.diff(np.sort(rows)) == 0).any():
        raise InputError(f"the edit's `{name}` names a row twice: give each row once")
    return rows.astype(np.int64)


def _cast(name: str, given: Array, old: Array) -> Array:
    new = np.asarray(given)
    if new.shape != old.shape:
        raise InputError(f"the edit's {name} have shape {new.shape}: its rows need {old.shape}")
    with np.errstate(over="ignore", invalid="ignore"):
        stored = new.astype(old.dtype)
    if not (np.isfinite(stored) if old.dtype.kind == "f" else stored == new).all():
        raise InputError(f"the edit's {name} must be finite and fit the data's type, {old.dtype}")
    return stored


def _cast_episodes(episodes: Dataset, data: Dataset) -> Dataset:
    if not isinstance(episodes, Dataset):
        raise InputError("the edit's `appended` must be a Dataset: join episodes with Dataset.from_episodes")
    episodes.check("the appended episodes")
    for name in ("stored_observations", "actions"):
        ours, theirs = getattr(data, name), getattr(episodes, name)
        if (ours.shape[1:], ours.dtype) != (theirs.shape[1:], theirs.dtype):
            raise InputError(f"the appended episodes' {name} must be {ours.dtype} of shape {ours.shape[1:]}")
        _check_numbered(name, theirs, data)
    like = np.empty(len(episodes), data.rewards.dtype)
    return replace(episodes, rewards=_cast("appended rewards", episodes.rewards, like))


def _check_numbered(name: str, values: Array, data: Dataset) -> None:
    """Discrete states and actions must be ones that the task has."""
    if name.endswith("observations") and data.states is not None and ((values < 0) | (values >= data.states)).any():
        raise InputError(f"the edit's {name} must be state numbers, from 0 to below {data.states}")
    if name == "actions" and data.discrete and ((values < data.action_low) | (values > data.action_high)).any():
        raise InputError(f"the edit's actions must be from {data.action_low} to {data.action_high}")


def _delete(data: Dataset, rows: Array) -> Dataset:
    kept = np.ones(len(data), bool)
    kept[rows] = False
    before_gap = np.append(~kept[1:], False)
    return replace(
        data,
        observation_index=data.observation_index[kept],
        next_index=data.next_index[kept],
        actions=data.actions[kept],
        rewards=data.rewards[kept],
        terminated=data.terminated[kept],
        truncated=((data.truncated | before_gap) & ~data.terminated)[kept],
    )


def _append(data: Dataset, more: Dataset) -> Dataset:
    offset = len(data.stored_observations)
    more = replace(more, observation_index=more.observation_index + offset, next_index=more.next_index + offset)
    joined = {
        name: np.concatenate([array, getattr(more, name)])
        for name, array in data.arrays().items()
        if name not in ("action_low", "action_high", "states")
    }
    return replace(data, **joined)
