"""Writing and reading Minari datasets, by folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from benchmark import Dataset, Episode


def write_minari(
    folder: Path, episodes: Sequence[Episode], environment: gymnasium.Env[Any, Any], **metadata: object
) -> None:
    """The folder's name is the dataset's id. Minari's own `create_dataset` would write under the user's Minari root."""
    folder = folder.absolute()  # Minari fails on a relative path
    folder.mkdir()
    spec = environment.spec and gymnasium.spec(environment.spec.id)  # as registered, so that anyone can rebuild it
    storage = MinariStorage.new(
        folder / "data", environment.observation_space, environment.action_space, spec, jpeg_encoding=False
    )
    storage.update_metadata({"dataset_id": folder.name, "minari_version": minari.__version__, **metadata})
    storage.update_episodes(_buffer(episode, environment) for episode in episodes)


def read_minari(folder: Path) -> Dataset:
    stored = minari.MinariDataset(folder / "data")
    space = stored.action_space
    assert isinstance(space, gymnasium.spaces.Box)
    episodes = [Episode(e.observations, e.actions, e.rewards, bool(e.terminations[-1])) for e in stored]
    return Dataset.from_episodes(episodes, space.low, space.high)


def _buffer(episode: Episode, environment: gymnasium.Env[Any, Any]) -> EpisodeBuffer:
    last = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
    columns: dict[str, Any] = {
        "observations": episode.observations.astype(environment.observation_space.dtype),
        "actions": episode.actions,
        "rewards": episode.rewards,
        "terminations": last & episode.terminated,
        "truncations": last & (not episode.terminated),
    }
    return EpisodeBuffer(**columns)
