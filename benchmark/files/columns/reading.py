"""The one place where named columns become episodes, for every flat format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmark.contracts.component import Component
from benchmark.errors import InputError
from benchmark.files.columns.boundaries import Ending, find_boundaries, find_resets
from benchmark.files.columns.names import FLAGS, SPELLINGS, find
from benchmark.files.columns.values import as_mark, join_columns
from benchmark.model.dataset import Array
from benchmark.model.log import EnvironmentId, Log, assemble, is_image, with_bounds

METADATA, POISONING, POISONED_ROWS = "benchmark_metadata", "poisoning", "poisoned_rows"
OWN_NEXT_ROWS, OWN_NEXT = "own_next_rows", "own_next_observations"


@dataclass(frozen=True)
class FlatRest:
    """What a flat log holds besides its data. `layout` has the name, type and row shape of each field's columns."""

    length: int
    layout: dict[str, list[tuple[str, np.dtype[Any], tuple[int, ...]]]]
    marks: dict[str, Array]
    marks_suffice: bool
    terminated: Array
    unused: dict[str, Array]
    format: str
    details: Mapping[str, Any]


@dataclass(frozen=True)
class Columns(Component):
    """Which columns hold what, where their names are not the usual ones, and how to read the episodes' ends."""

    observations: str | None = None
    next_observations: str | None = None
    actions: str | None = None
    rewards: str | None = None
    terminals: str | None = None
    timeouts: str | None = None
    dones: str | None = None
    starts: str | None = None
    episode: str | None = None
    step: str | None = None
    horizon: int | None = None
    ends: Ending | None = None
    discrete: bool | None = None

    def __post_init__(self) -> None:
        if self.horizon is not None and self.horizon < 1:
            raise ValueError("horizon must be at least 1")

    def read(
        self, table: Mapping[str, Array], format: str = "", untyped: bool = False, details: Mapping[str, Any] = {}
    ) -> Log:
        """`format` and `details` are for the writer.

        In an `untyped` table, such as a CSV file, actions that are all whole numbers from 0 up count as integers.
        """
        table = dict(table)
        own = {
            name: table.pop(name)
            for name in (METADATA, POISONING, POISONED_ROWS, OWN_NEXT_ROWS, OWN_NEXT)
            if name in table
        }
        metadata = json.loads(own[METADATA].item()) if METADATA in own else {}
        names = self._find(table)
        if shape := _stacked(table, names, self.horizon):
            table = _end_to_end(table, *shape)
            names = self._find(table)
        fields = {name: join_columns(name, columns, table) for name, columns in names.items()}
        _check_lengths(fields)
        observations, steps = fields.pop("observations"), _step_rows(fields)
        if steps is not None:
            fields = _without_closing_rows(fields, steps)
        actions, logged_next = fields["actions"], fields.get("next_observations")
        index = np.arange(len(actions)) if steps is None else np.flatnonzero(steps)
        marks = {name: as_mark(name, fields[name]) for name in (*FLAGS, "episode", "step") if name in fields}
        seen = observations if steps is None or logged_next is None else observations[index]
        jumps = np.zeros(len(index), bool) if logged_next is None else _jumps(seen, logged_next)
        found = find_boundaries(marks, jumps, self.horizon, self.ends, "rewards" in fields)
        ends, terminated, complete, assumptions = found

        index, following = _link(index, ends, steps, len(observations))
        apart, finals = own.get(OWN_NEXT_ROWS), own.get(OWN_NEXT)
        if logged_next is not None:
            apart = np.flatnonzero((jumps | ends) & ~find_resets(seen, jumps, found))
            finals = logged_next[apart]
        if apart is not None and finals is not None:
            following[apart] = len(observations) + np.arange(len(apart))
            observations = np.concatenate([observations, finals])

        discrete = self.discrete
        if untyped and discrete is None and actions.size == len(actions):
            discrete = bool(((actions >= 0) & (actions == np.floor(actions))).all())
            if discrete and actions.dtype.kind == "f":
                assumptions.append("Every action is a whole number, so they are discrete. If not, add discrete=false.")
        rewards = fields.get("rewards", np.zeros(len(actions), np.float32))
        stored = assemble(observations, index, following, actions, rewards, terminated, ends, discrete)
        used = {column for columns in names.values() for column in columns}
        rest = FlatRest(
            len(actions),
            {
                name: [(column, table[column].dtype, table[column].shape[1:]) for column in names[name]]
                for name in names
            },
            {column: table[column] for name in marks for column in names[name]},
            complete and steps is None and not (self.horizon or self.ends),
            terminated,
            {name: _on_steps(values, steps) for name, values in table.items() if name not in used},
            format,
            details,
        )
        return _described(Log(stored, "rewards" in fields, assumptions=tuple(assumptions), rest=rest), metadata)

    def _find(self, table: Mapping[str, Array]) -> dict[str, list[str]]:
        """A column that the user gave to one field is not guessed to be another."""
        series = [name for name, values in table.items() if values.ndim]
        names = {name: find(name, series, given) for name in SPELLINGS if (given := getattr(self, name)) is not None}
        free = [column for column in series if not any(column in taken for taken in names.values())]
        names = {name: names[name] if name in names else find(name, free, None) for name in SPELLINGS}
        for name in ("observations", "actions"):
            if not names[name]:
                some = ", ".join(series[:12]) or "nothing"
                raise InputError(
                    f"no column holds the {name}: among {some}, name it as in DATA:{name}=x+y or {name}=pos_*"
                )
        return {name: columns for name, columns in names.items() if columns}


def _stacked(table: Mapping[str, Array], names: Mapping[str, list[str]], horizon: int | None) -> tuple[int, ...]:
    """The numbers of episodes and of steps, if arrays have an axis for each. Only `horizon` tells which is which."""
    observations, actions = (table[names[name][0]] for name in ("observations", "actions"))
    if observations.ndim < 3 or actions.ndim < 2 or actions.shape[1] < 2:
        return ()
    if is_image(observations) and actions.ndim == 2 and actions.dtype.kind == "f":  # channels, not steps
        return ()
    episodes, steps = actions.shape[:2]
    fitting = {(episodes, steps), (episodes, steps + 1)}
    if any(table[column].shape[:2] not in fitting for columns in names.values() for column in columns):
        return ()
    if horizon is None:
        raise InputError(
            f"the actions have shape {actions.shape}: give one for each step, with episodes end to end. If these are "
            f"{episodes:,} episodes of {steps:,} steps, with no padding, write DATA:horizon={steps}"
        )
    return (episodes, steps) if horizon == steps else ()


def _end_to_end(table: Mapping[str, Array], episodes: int, steps: int) -> dict[str, Array]:
    return {
        name: values.reshape(-1, *values.shape[2:])
        if values.shape[:2] in ((episodes, steps), (episodes, steps + 1))
        else values
        for name, values in table.items()
    } | {"episode_id": np.arange(episodes).repeat(steps)}


def _check_lengths(fields: Mapping[str, Array]) -> None:
    if not (count := len(fields["actions"])):
        raise InputError("it has no rows: log at least one step")
    for name, values in fields.items():
        if len(values) != count and not (name == "observations" and len(values) > count):
            raise InputError(f"it has {count:,} actions and {len(values):,} {name}: give one of each for each step")


def _link(index: Array, ends: Array, steps: Array | None, observations: int) -> tuple[Array, Array]:
    """Where each row's observation and its next one stand. Final observations may be on closing rows, or in between."""
    if steps is not None:
        return index, index + (~ends | ~np.append(steps, True)[index + 1])
    if observations == len(index):
        return index, index + ~ends
    if observations != len(index) + ends.sum():
        raise InputError(f"it has {len(index):,} actions and {observations:,} observations: give one for each step")
    index = index + ends.cumsum() - ends
    return index, index + 1


def _without_closing_rows(fields: Mapping[str, Array], steps: Array) -> dict[str, Array]:
    """An end flag on a closing row moves to the step before it."""
    moved = {
        name: np.maximum(fields[name].ravel(), np.append(np.nan_to_num(fields[name][1:].ravel()) * ~steps[1:], 0))
        for name in fields.keys() & {"terminals", "timeouts", "dones"}
    }
    return {name: values[steps] for name, values in {**fields, **moved}.items()}


def _step_rows(fields: Mapping[str, Array]) -> Array | None:
    """A mask without the rows that only close an episode with its last observation, if there are any."""
    actions = fields["actions"]
    if actions.dtype.kind != "f" or not np.isnan(actions.min()):
        return None
    closing = np.isnan(actions).reshape(len(actions), -1).min(axis=1)
    if "rewards" in fields:
        closing &= np.isnan(fields["rewards"]).reshape(len(actions), -1)[:, 0]
    if "episode" in fields:
        changes = np.append(fields["episode"].ravel()[1:] != fields["episode"].ravel()[:-1], True)
        closing &= changes & ~np.roll(changes, 1)
    else:
        flags = [fields[name].ravel() > 0 for name in ("terminals", "timeouts", "dones") if name in fields]
        ended = np.logical_or.reduce([np.zeros(len(actions), bool), *flags])
        closing &= np.append(False, (ended[:-1] | ended[1:]) & ~closing[:-1])
    return ~closing if closing.any() else None


def _jumps(observations: Array, following: Array) -> Array:
    """Whether each row's next observation differs from the following row's own, by more than float32's rounding."""
    if following.shape != observations.shape:
        raise InputError(
            f"the observations have shape {observations.shape}, and the next ones {following.shape}: match them"
        )
    jumps, rows = np.zeros(len(following), bool), max(2**18 // observations[0].size, 1)
    kind = None if following.dtype == observations.dtype else np.float32
    for first in range(0, len(jumps) - 1, rows):
        after = np.asarray(observations[first + 1 : first + 1 + rows], kind)
        differs = np.asarray(following[first : first + len(after)], kind) != after
        jumps[first + np.flatnonzero(differs) // observations[0].size] = True
    return jumps


def _on_steps(values: Array, steps: Array | None) -> Array:
    return values[steps] if steps is not None and values.shape[:1] == steps.shape else values


def _described(log: Log, metadata: Mapping[str, Any]) -> Log:
    """With what an earlier conversion noted, for which flat formats have no place of their own."""
    stored = log.stored
    if (states := metadata.get("states")) and stored.stored_observations[0].size == 1:
        stored = replace(
            stored, stored_observations=stored.stored_observations.ravel().astype(np.int64), states=np.array(states)
        )
    if "action_high" in metadata and stored.discrete:
        stored = replace(stored, action_high=np.maximum(stored.action_high, metadata["action_high"]))
    elif "action_high" in metadata:
        stored = with_bounds(stored, metadata["action_low"], metadata["action_high"])
    environment, scores = metadata.get("environment"), metadata.get("reference_scores")
    return replace(
        log,
        stored=stored,
        environment=EnvironmentId(**environment) if environment else None,
        reference_scores=(float(scores[0]), float(scores[1])) if scores else None,
    )
