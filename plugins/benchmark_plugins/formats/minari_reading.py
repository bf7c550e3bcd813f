"""Reading a Minari dataset. Minari's own loader is not used, since it may import whatever the metadata names."""

import io
import json
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space
from minari.serialization import deserialize_space

from benchmark import Array, EnvironmentId, Episode, InputError, Log, check_size, fit_spaces, flatten
from benchmark_plugins.formats.hdf5_arrays import read_arrays

LAST_STEPS = "last_steps"


@dataclass(frozen=True)
class MinariRest:
    folder: Path
    metadata: dict[str, Any]
    observation_space: Space[Any] | None
    action_space: Space[Any] | None
    infos: list[dict[str, Any]]
    episode_index: Array
    times: Array
    rewards: Array


def read_minari(folder: Path) -> Log:
    metadata = json.loads((folder / "data/metadata.json").read_bytes())
    observed, acted = (
        deserialize_space(metadata[name]) if name in metadata else None
        for name in ("observation_space", "action_space")
    )
    if metadata.get("data_format", "hdf5") == "hdf5":
        stored = _hdf5_episodes(folder / "data/main_data.hdf5")
    else:
        spaces = observed, acted
        check_size(metadata["total_steps"] * sum(math.prod(space.shape or ()) * 4 for space in spaces if space))
        stored = list(storage(folder, metadata, *spaces).get_episodes(range(metadata["total_episodes"])))
    if len(stored) != metadata.get("total_episodes", len(stored)):
        raise InputError(f"it holds {len(stored)} episodes, and declares {metadata['total_episodes']}: fetch it again")
    last_steps = metadata.get(LAST_STEPS, {})
    episodes = [
        _episode(number, episode, observed, last_steps.get(str(number))) for number, episode in enumerate(stored)
    ]
    log = Log.from_episodes(episodes, rewarded=metadata.get("rewarded", True))
    _ = log.data
    data = fit_spaces(log.stored, observed, acted) if observed is not None and acted is not None else log.stored
    infos = [episode.get("infos") or {} for episode in stored]
    rest = MinariRest(folder, metadata, observed, acted, infos, data.episode_index, data.times, data.rewards)
    scores = metadata.get("ref_min_score"), metadata.get("ref_max_score")
    return replace(
        log,
        stored=data,
        environment=_environment(metadata),
        reference_scores=None if None in scores else scores,
        rest=rest,
    )


def storage(folder: Path, metadata: dict[str, Any], observed: Any, acted: Any) -> Any:
    from minari.dataset._storages import get_minari_storage

    kind = get_minari_storage(metadata.get("data_format", "hdf5"))
    return kind(folder / "data", observed, acted, jpeg_encoding=metadata.get("jpeg_encoding", True))


def _hdf5_episodes(path: Path) -> list[dict[str, Any]]:
    def tree() -> dict[str, Any]:
        return defaultdict(tree)

    episodes = tree()
    for name, values in read_arrays(path).items():
        *groups, leaf = name.split("/")
        branch = episodes
        for group in groups:
            branch = branch[group]
        branch[leaf] = values
    return [dict(episodes[name]) for name in sorted(episodes, key=lambda name: int(name.removeprefix("episode_")))]


def _episode(number: int, stored: dict[str, Any], space: Any, last_step: dict[str, Any] | None) -> Episode:
    observations, actions, rewards = stored["observations"], stored["actions"], stored["rewards"]
    flags = np.ravel(stored["terminations"])
    if (early := (flags[:-1] != 0) | (np.ravel(stored["truncations"])[:-1] != 0)).any() and not flags[
        early.argmax() :
    ].all():
        raise InputError(f"episode {number} is flagged as over at step {early.argmax()}, and goes on: split it there")
    if isinstance(observations, dict | tuple):
        observations = flatten(_in_order(observations), leading=1)
    elif space is not None and len(space.shape or ()) > 1 and observations.shape[1:] != space.shape:
        from PIL import Image

        observations = np.array([Image.open(io.BytesIO(frame), formats=["JPEG"]) for frame in observations])
    if last_step is None:
        return Episode(observations, actions, rewards, bool(flags[-1:].any()))
    if last_step.get("terminated"):
        return Episode(observations[:-1], actions, rewards, True)
    action, reward = (
        np.array([last_step[name]], like.dtype) for name, like in (("action", actions), ("reward", rewards))
    )
    return Episode(observations, np.concatenate([actions, action]), np.concatenate([rewards, reward]), False)


def _in_order(members: Any) -> Any:
    """HDF5 holds a Tuple as a group of numbered members."""
    if not isinstance(members, dict):
        return members
    if "_index_0" in members:
        return tuple(_in_order(members[f"_index_{place}"]) for place in range(len(members)))
    return {name: _in_order(member) for name, member in members.items()}


def _environment(metadata: dict[str, Any]) -> EnvironmentId | None:
    if not (text := metadata.get("eval_env_spec") or metadata.get("env_spec")):
        return None
    spec = json.loads(text)
    wrappers = spec.get("additional_wrappers") or ()
    return EnvironmentId(str(spec["id"]), spec.get("kwargs") or {}, spec.get("max_episode_steps"), wrappers)
