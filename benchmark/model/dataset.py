"""Logged experience, as flat read-only arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark.errors import InputError

type Array = NDArray[Any]


class Episode(NamedTuple):
    """T steps, with T+1 observations. One that is not `terminated` was cut short."""

    observations: Array
    actions: Array
    rewards: Array
    terminated: bool


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each transition, in episode order.

    Rows point into `stored_observations`, so a row's observation is also the previous row's next one.
    An episode's last row is either `terminated` or `truncated`, and no other row is.
    Where observations are the numbers of states, `states` counts those.
    """

    stored_observations: Array
    observation_index: Array
    next_index: Array
    actions: Array
    rewards: Array
    terminated: Array
    truncated: Array
    action_low: Array
    action_high: Array
    states: Array | None = None

    def __post_init__(self) -> None:
        for name, array in self.arrays().items():
            object.__setattr__(self, name, _read_only(array))

    @classmethod
    def from_episodes(cls, episodes: Sequence[Episode], action_low: ArrayLike, action_high: ArrayLike) -> Self:
        """Join episodes. Floats are stored as float32; images and discrete actions keep their integer type."""
        if not episodes:
            raise InputError("the data has no episodes: log at least one")
        for number, (observations, actions, rewards, _) in enumerate(episodes):
            if not len(observations) - 1 == len(actions) == len(rewards) > 0:
                raise InputError(
                    f"episode {number} has {len(observations)} observations, {len(actions)} actions and "
                    f"{len(rewards)} rewards: T steps need T+1, T and T, with T at least 1"
                )
        lengths = np.array([len(episode.rewards) for episode in episodes])
        index = np.arange(lengths.sum()) + np.repeat(np.arange(len(lengths)), lengths)
        last = np.zeros(len(index), bool)
        last[lengths.cumsum() - 1] = True
        terminal = np.repeat([bool(episode.terminated) for episode in episodes], lengths)
        actions = _join("actions", [episode.actions for episode in episodes])
        return cls(
            stored_observations=_join("observations", [episode.observations for episode in episodes]),
            observation_index=index,
            next_index=index + 1,
            actions=actions,
            rewards=_join("rewards", [np.asarray(episode.rewards, np.float32) for episode in episodes]),
            terminated=last & terminal,
            truncated=last & ~terminal,
            action_low=np.broadcast_to(action_low, actions.shape[1:]).astype(actions.dtype),
            action_high=np.broadcast_to(action_high, actions.shape[1:]).astype(actions.dtype),
        )

    def check(self, name: str) -> None:
        """Refuse arrays that were put together by hand, and do not make episodes."""
        per_row = self.observation_index, self.next_index, self.rewards, self.terminated, self.truncated
        if not len(self) or any(array.shape != (len(self.actions),) for array in per_row):
            raise InputError(f"{name} must have an action, a reward, two indices and two flags for each row")
        indices = np.append(self.observation_index, self.next_index)
        if indices.dtype.kind not in "iu" or not 0 <= indices.min() <= indices.max() < len(self.stored_observations):
            raise InputError(f"the indices of {name} must point at its stored observations")
        flags = self.terminated.dtype == self.truncated.dtype == bool
        if not flags or (self.terminated & self.truncated).any() or not self.ends[-1]:
            raise InputError(f"each episode of {name} must end as either terminated or truncated, in boolean flags")
        for field, values in self.arrays().items():
            if values.dtype.kind == "f" and not field.startswith("action_") and not np.isfinite(values).all():
                raise InputError(f"the {field} of {name} hold NaN or infinity: make them finite")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Map the arrays into memory: processes share them, and the system refuses any write."""
        return cls(**{path.stem: np.load(path, mmap_mode="r") for path in folder.glob("*.npy")})

    def save(self, folder: Path) -> None:
        for name, array in self.arrays().items():
            save_array(folder / f"{name}.npy", array)

    def arrays(self) -> dict[str, Array]:
        return {field.name: array for field in fields(self) if (array := getattr(self, field.name)) is not None}

    def __len__(self) -> int:
        return len(self.rewards)

    def cut(self, start: int, stop: int) -> Self:
        """Those rows alone, with no observation of any other. An episode that goes on past them is truncated."""
        rows, count = slice(start, stop), stop - start
        used, index = np.unique(np.append(self.observation_index[rows], self.next_index[rows]), return_inverse=True)
        return replace(
            self,
            stored_observations=self.stored_observations[used],
            observation_index=index[:count],
            next_index=index[count:],
            actions=self.actions[rows].copy(),
            rewards=self.rewards[rows].copy(),
            terminated=self.terminated[rows].copy(),
            truncated=np.append(self.truncated[start : stop - 1], not self.terminated[stop - 1]),
        )

    def observations_at(self, rows: Array) -> Array:
        return self.stored_observations.take(self.observation_index[rows], axis=0)

    def next_observations_at(self, rows: Array) -> Array:
        return self.stored_observations.take(self.next_index[rows], axis=0)

    @property
    def observations(self) -> Array:
        """Each row's observation. This gathers them all; `observations_at` gathers a few."""
        return _read_only(self.stored_observations.take(self.observation_index, axis=0))

    @property
    def discrete(self) -> bool:
        return self.actions.dtype.kind != "f"

    @property
    def ends(self) -> Array:
        """Whether each row is the last of its episode."""
        return self.terminated | self.truncated

    @property
    def has_next(self) -> Array:
        """False for an episode's last row where the log lacks its final observation. That row points at its own."""
        return self.next_index != self.observation_index

    @property
    def continues(self) -> Array:
        """Whether each row's next observation is the following row's own, in the same episode."""
        linked = ~self.ends & np.append(self.next_index[:-1] == self.observation_index[1:], False)
        apart = np.flatnonzero(~self.ends & ~linked)
        same = self.next_observations_at(apart) == self.observations_at(apart + 1)
        linked[apart] = same.all(axis=tuple(range(1, same.ndim)))
        return linked

    @property
    def pixels(self) -> bool:
        return self.stored_observations.dtype == np.uint8 and self.stored_observations.ndim > 2

    @property
    def episode_index(self) -> Array:
        ends = self.ends
        return ends.cumsum() - ends

    @property
    def returns(self) -> Array:
        return np.bincount(self.episode_index, weights=self.rewards)

    @property
    def times(self) -> Array:
        """Each row's step within its episode."""
        return np.arange(len(self)) - np.append(0, np.flatnonzero(self.ends) + 1)[self.episode_index]


def save_array(path: Path, array: Array) -> None:
    """Given a real file, NumPy writes it from C, and may not notice that a full disk cut it short."""
    with path.open("wb") as file:
        np.lib.format.write_array(SimpleNamespace(write=file.write), np.asarray(array), allow_pickle=False)


def _read_only(array: Array) -> Array:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def _join(name: str, parts: list[Array]) -> Array:
    floating = any(np.asarray(part).dtype.kind == "f" for part in parts)
    joined: Array = np.concatenate(parts, dtype=np.float32 if floating else None)
    if floating and not np.isfinite(joined).all():
        number = next(n for n, part in enumerate(parts) if not np.isfinite(np.asarray(part, np.float32)).all())
        raise InputError(f"the {name} of episode {number} hold NaN or infinity: repair or drop that episode")
    return joined


@dataclass(frozen=True)
class Shapes:
    """The shapes of one observation and one action. `states` and `choices` count them where they are discrete."""

    observation: tuple[int, ...]
    action: tuple[int, ...]
    states: int | None = None
    choices: int | None = None
    pixels: bool = False

    @classmethod
    def of(cls, data: Dataset) -> Self:
        states = None if data.states is None else int(data.states)
        choices = int(data.action_high) + 1 if data.discrete and data.actions.ndim == 1 else None
        return cls(data.stored_observations.shape[1:], data.actions.shape[1:], states, choices, data.pixels)


def read_arrays(path: Path) -> dict[str, Array]:
    if not path.exists():
        return {}
    with np.load(path) as arrays:
        return dict(arrays)
