"""Writing a Minari dataset into a folder. Minari's `create_dataset` would write under the user's Minari root."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from gymnasium.envs.registration import EnvSpec, WrapperSpec
from gymnasium.spaces import Box, Dict, Discrete, Tuple
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from benchmark import Array, Dataset, InputError, Log
from benchmark_plugins.formats.hdf5_output import DeferringFile
from benchmark_plugins.formats.minari_reading import LAST_STEPS, MinariRest, storage

REWRITTEN = (LAST_STEPS, "poisoning", "poisoned_rows")


def write_minari(log: Log, folder: Path, name: str, **described: object) -> None:
    data, rest = log.stored, log.rest if isinstance(log.rest, MinariRest) else None
    ends = np.flatnonzero(data.ends)
    spans = list(pairwise([0, *(ends + 1).tolist()]))
    if (~data.continues & ~data.ends).any():
        raise InputError("Minari cannot store a next observation that is not the following one: write .hdf5 or .npz")
    if (~data.has_next & data.truncated & (data.times == 0)).any():
        raise InputError("Minari cannot store an episode of one step that has no next observation: write .hdf5 or .npz")
    observed, acted = _spaces(data, rest)
    folder = folder.absolute()  # Minari fails on a relative path
    folder.mkdir()
    kind = rest.metadata.get("data_format", "hdf5") if rest else "hdf5"
    store = MinariStorage.new(folder / "data", observed, acted, _spec(log), kind, jpeg_encoding=False)

    def write_episodes(output: DeferringFile | None = None) -> None:
        if output:
            vars(store)["_file_path"] = output  # Minari hands this to h5py, and has no option for it
        wanted = output.until_failure(spans) if output else spans
        store.update_episodes(_buffer(log, rest, observed, *span) for span in wanted)
        if rest:
            store.update_episode_metadata(_episode_metadata(log, rest, spans))

    if kind == "hdf5":
        DeferringFile(folder / "data/main_data.hdf5").fill(write_episodes)
    else:
        write_episodes()

    # Minari needs T+1 observations, and none is invented: a last step that has no next one is kept here instead.
    last_steps = {
        str(number): {"terminated": True}
        if data.terminated[row]
        else {"action": data.actions[row].tolist(), "reward": data.rewards[row].item()}
        for number, row in enumerate(ends)
        if data.next_index[row] == data.observation_index[row]
    }
    kept = {key: value for key, value in rest.metadata.items() if key not in REWRITTEN} if rest else {}
    metadata = kept | MinariStorage.read_raw_metadata(folder / "data") | described
    metadata |= {key: kept[key] for key in ("env_spec",) if key in kept}
    metadata |= {"dataset_id": name, "minari_version": minari.__version__}
    metadata |= dict(zip(("ref_min_score", "ref_max_score"), log.reference_scores or (), strict=False))
    metadata |= ({LAST_STEPS: last_steps} if last_steps else {}) | ({} if log.rewarded else {"rewarded": False})
    if log.poisoning:
        settings = dict(log.poisoning)
        metadata |= {"poisoned_rows": np.asarray(settings.pop("rows")).tolist(), "poisoning": settings}
    (folder / "data/metadata.json").write_text(json.dumps(metadata))


def _spec(log: Log) -> EnvSpec | None:
    if not (named := log.environment):
        return None
    spec = gymnasium.registry.get(named.id)
    spec = spec if spec and isinstance(spec.entry_point, str) else EnvSpec(named.id)
    return replace(
        spec,
        kwargs=spec.kwargs | dict(named.options),
        max_episode_steps=named.horizon or spec.max_episode_steps,
        additional_wrappers=tuple(WrapperSpec(**each) for each in named.wrappers) or spec.additional_wrappers,
    )


def _spaces(data: Dataset, rest: MinariRest | None) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
    seen = data.stored_observations
    low, high = (0, 255) if seen.dtype == np.uint8 else (-np.inf, np.inf)
    observed: Any = (
        Discrete(int(data.states)) if data.states is not None else Box(low, high, seen.shape[1:], seen.dtype.type)
    )
    acted = (
        Discrete(int(data.action_high) + 1)
        if data.discrete
        else Box(data.action_low, data.action_high, dtype=data.actions.dtype.type)
    )
    if rest and rest.observation_space is not None and _fits(rest.observation_space, seen):
        observed = rest.observation_space
    return observed, rest.action_space if rest and rest.action_space is not None else acted


def _members(space: Any, flat: Array) -> Iterator[tuple[Any, Any, Array]]:
    """Each member of a Dict or a Tuple, with its columns."""
    done = 0
    for key in sorted(space.spaces) if isinstance(space, Dict) else range(len(space)):
        yield key, space[key], flat[:, done : (done := done + _width(space[key]))]


def _width(space: Any) -> int:
    members = space.values() if isinstance(space, Dict) else space
    return sum(map(_width, members)) if isinstance(space, Dict | Tuple) else math.prod(space.shape)


def _fits(space: Any, values: Array) -> bool:
    """Whether the space's own types still hold the values, as whole numbers would not after poisoning."""
    if isinstance(space, Dict | Tuple):
        return all(_fits(member, part) for _, member, part in _members(space, values))
    return space.dtype.kind == "f" or space.dtype == values.dtype or np.array_equal(values.astype(space.dtype), values)


def _unflatten(space: Any, values: Array) -> Any:
    if not isinstance(space, Dict | Tuple):
        return values.reshape(-1, *space.shape).astype(space.dtype, copy=False)
    members = {key: _unflatten(member, part) for key, member, part in _members(space, values)}
    return members if isinstance(space, Dict) else tuple(members.values())


def _buffer(log: Log, rest: MinariRest | None, space: Any, start: int, stop: int) -> EpisodeBuffer:
    data = log.stored
    terminated = bool(data.terminated[stop - 1])
    if not terminated and data.next_index[stop - 1] == data.observation_index[stop - 1]:
        stop -= 1
    seen = data.stored_observations[np.append(data.observation_index[start:stop], data.next_index[stop - 1])]
    last, source = np.arange(start, stop) == stop - 1, start if log.rows is None else log.rows[start]
    infos = None
    if rest and source >= 0:
        episode = rest.episode_index[source]
        steps = rest.episode_index.searchsorted(episode, "right") - source + rest.times[source]
        infos = _slice(rest.infos[episode], rest.times[source], stop - start, steps)
    columns: dict[str, Any] = {
        "observations": _unflatten(space, seen),
        "actions": data.actions[start:stop],
        "rewards": data.rewards[start:stop],
        "terminations": last & terminated,
        "truncations": last & (not terminated),
    }
    return EpisodeBuffer(**columns, infos=infos)


def _slice(infos: Any, first: int, count: int, steps: int) -> Any:
    """Infos come one for each step, or one for each observation."""
    if isinstance(infos, dict):
        return {name: _slice(member, first, count, steps) for name, member in infos.items()}
    per_step = np.ndim(infos) and len(infos) in (steps, steps + 1)
    part = infos[first : first + count + len(infos) - steps] if per_step else infos
    return list(part) if np.ndim(part) == 1 else part  # Minari's Arrow storage cannot read a flat array back


def _episode_metadata(log: Log, rest: MinariRest, spans: list[tuple[int, int]]) -> Iterator[dict[str, Any]]:
    """An episode's seed, options and statistics hold only while it is whole, with its own rewards."""
    from minari.dataset._storages.hdf5_storage import flatten_dict

    source = storage(rest.folder, rest.metadata, rest.observation_space, rest.action_space)
    originals = list(source.get_episode_metadata(range(len(rest.infos))))
    lengths = np.bincount(rest.episode_index)
    for start, stop in spans:
        row = start if log.rows is None else log.rows[start]
        episode = rest.episode_index[row]
        whole = row >= 0 and lengths[episode] == stop - start
        if not (whole and np.array_equal(rest.rewards[row : row + stop - start], log.stored.rewards[start:stop])):
            yield {}
            continue
        kept = {key: value for key, value in originals[episode].items() if key not in ("id", "total_steps")}
        if source.FORMAT == "hdf5":
            for key in [key for key, value in kept.items() if isinstance(value, dict)]:
                kept |= flatten_dict(kept.pop(key), key)
        yield kept
