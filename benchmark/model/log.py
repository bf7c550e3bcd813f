"""A dataset as its file holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array, Dataset, Episode
from benchmark.model.edit import Edit, values_at

MOST_BYTES = 8 * 10**9
FOLD = 128


@dataclass(frozen=True)
class EnvironmentId:
    """A registered Gymnasium environment, with the options, time limit and wrappers that the data was logged under.

    Each wrapper is the JSON of a `WrapperSpec`: its `name`, `entry_point` and `kwargs`.
    """

    id: str
    options: Mapping[str, Any] = field(default_factory=dict)
    horizon: int | None = None
    wrappers: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True, eq=False)
class Log:
    """`stored` keeps the file's own number types, and `data` is what components see.

    `rest` is whatever else the reader found, for a writer of the same kind. After an edit that deletes or appends,
    `rows` gives each row's number in the file, or −1. `poisoning` says what an attack did, and
    `environment_fault` why no policy can be scored in the log's own environment.
    """

    stored: Dataset
    rewarded: bool = True
    environment: EnvironmentId | None = None
    reference_scores: tuple[float, float] | None = None
    assumptions: tuple[str, ...] = ()
    rest: object = None
    rows: Array | None = None
    poisoning: Mapping[str, Any] | None = None
    environment_fault: str | None = None

    @cached_property
    def data(self) -> Dataset:
        floats = {name: values for name, values in self.stored.arrays().items() if values.dtype.kind == "f"}
        with np.errstate(over="ignore"):
            data = replace(self.stored, **{name: floats[name].astype(np.float32, copy=False) for name in floats})
        _check_finite(
            data.stored_observations, {"observations": data.observation_index, "next observations": data.next_index}
        )
        _check_finite(data.actions, {"actions": slice(None)})
        _check_finite(data.rewards, {"rewards": slice(None)})
        return data

    @classmethod
    def from_episodes(cls, episodes: Sequence[Episode], discrete: bool | None = None, **fields: Any) -> Self:
        """An episode of T steps may have T+1 observations, or lack the last."""
        if not episodes:
            raise InputError("the data has no episodes: log at least one")
        for number, (observations, actions, rewards, _) in enumerate(episodes):
            if not len(actions) == len(rewards) > 0 or len(observations) - len(actions) not in (0, 1):
                raise InputError(
                    f"episode {number} has {len(observations)} observations, {len(actions)} actions and "
                    f"{len(rewards)} rewards: T steps need T+1 or T, T and T, with T at least 1"
                )
        lengths, sizes = np.array([(len(episode.actions), len(episode.observations)) for episode in episodes]).T
        index = np.arange(lengths.sum()) + np.repeat((sizes - lengths).cumsum() - (sizes - lengths), lengths)
        ends, terminated, following = np.zeros(len(index), bool), np.zeros(len(index), bool), index + 1
        ends[lengths.cumsum() - 1] = True
        terminated[ends] = [episode.terminated for episode in episodes]
        following[ends] -= sizes == lengths
        joined = [np.concatenate([episode[part] for episode in episodes]) for part in range(3)]
        return cls(assemble(joined[0], index, following, joined[1], joined[2], terminated, ends, discrete), **fields)

    def edited(self, edit: Edit) -> Self:
        """Values that the edit repeats keep the file's precision."""
        exact = {
            name: np.where(new == values_at(self.data, name, edit.rows), values_at(self.stored, name, edit.rows), new)
            for name, new in edit.replacements().items()
        }
        rows, appended = self.rows, edit.appended
        if len(edit.deleted) or appended:
            kept = np.delete(np.arange(len(self.stored)) if rows is None else rows, edit.deleted)
            rows = np.append(kept, np.full(len(appended or ()), -1))
        if appended:
            types = {name: getattr(self.stored, name).dtype for name in ("stored_observations", "actions", "rewards")}
            appended = replace(appended, **{name: getattr(appended, name).astype(types[name]) for name in types})
        return replace(self, stored=replace(edit, appended=appended, **exact).apply(self.stored), rows=rows)


def assemble(
    observations: Array,
    index: Array,
    following: Array,
    actions: Array,
    rewards: Array,
    terminated: Array,
    ends: Array,
    discrete: bool | None,
) -> Dataset:
    """Settle shapes and types. Unless told, one integer action from 0 up is discrete, and any other is continuous."""
    if rewards.size != len(rewards):
        raise InputError(f"the rewards have shape {rewards.shape}: give one for each step, with episodes end to end")
    if not is_image(observations):
        observations = as_floats(observations).reshape(len(observations), *(observations.shape[1:] or (1,)))
    if discrete is None:
        discrete = actions.dtype.kind in "iub" and actions.size == len(actions) and actions.min() >= 0
    actions, low, high = discrete_actions(actions) if discrete else continuous_actions(actions)
    return Dataset(
        observations, index, following, actions, as_floats(rewards).ravel(), terminated, ends & ~terminated, low, high
    )


def _check_finite(values: Array, uses: Mapping[str, Array | slice]) -> None:
    # One quick pass clears nearly all data. A sum that overflows only leads to the exact check.
    if values.dtype.kind != "f" or np.isfinite(np.vdot(values, values)):
        return
    unfit = ~np.isfinite(values).reshape(len(values), -1).min(axis=1)
    for name, rows in uses.items():
        if (broken := unfit[rows]).any():
            raise InputError(
                f"the {name} hold NaN, infinity or a blank in {broken.sum():,} rows, first in row {broken.argmax()} "
                "(from 0): repair or drop those rows"
            )


def _extremes(values: Array) -> tuple[Array, Array]:
    """Of each column. NumPy reduces narrow rows one at a time, so many are first laid side by side."""
    if whole := len(values) // FOLD * FOLD:
        folded = values[:whole].reshape(-1, FOLD, *values.shape[1:])
        values = np.concatenate([folded.min(axis=0), folded.max(axis=0), values[whole:]])
    return values.min(axis=0), values.max(axis=0)


def is_image(observations: Array) -> bool:
    return observations.dtype == np.uint8 and observations.ndim in (3, 4)


def as_floats(values: Array) -> Array:
    """In a type that holds both the values and a small change to them."""
    return values.astype(np.result_type(values.dtype, np.float32), copy=False)


def discrete_actions(actions: Array) -> tuple[Array, Array, Array]:
    if actions.size != len(actions) or not (whole := (actions >= 0) & (actions == np.floor(actions))).all():
        found = f"have shape {actions.shape}" if actions.size != len(actions) else f"of row {whole.argmin()} is not"
        raise InputError(f"a discrete action is one whole number from 0 up, and the action {found}: check the data")
    actions = actions.ravel().astype(np.int64, copy=False)
    return actions, np.array(0), np.array(actions.max())


def continuous_actions(actions: Array) -> tuple[Array, Array, Array]:
    """With no stated bounds they are ±1, or as far as the data goes beyond that."""
    actions = as_floats(actions).reshape(len(actions), *(actions.shape[1:] or (1,)))
    least, most = _extremes(actions)
    reach = np.maximum(np.maximum(most, -least), 1)
    return actions, -reach, reach


def with_bounds(data: Dataset, low: Any, high: Any) -> Dataset:
    """Stated bounds of continuous actions, widened where the data leaves them. An infinite one is left as it was."""
    low, high = (
        np.where(np.abs(new) < 1e30, new, old) for new, old in ((low, data.action_low), (high, data.action_high))
    )
    least, most = _extremes(data.actions)
    low, high = np.minimum(low, least), np.maximum(high, most)
    return replace(data, action_low=low.astype(data.actions.dtype), action_high=high.astype(data.actions.dtype))


def check_size(declared: int) -> None:
    if declared > MOST_BYTES:
        raise InputError(
            f"it declares {declared / 1e9:,.1f} GB of data, and the limit is {MOST_BYTES / 1e9:g}: split it"
        )
