"""HDF5 files: D4RL's, and the dumps of d3rlpy 1.x and 2.x."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmark import Array, Columns, EnvironmentId, Episode, FlatRest, Format, Log, to_columns
from benchmark_plugins.formats.d4rl import REFERENCE_SCORES
from benchmark_plugins.formats.hdf5_output import DeferringFile

# D4RL logged with MuJoCo environments that Gymnasium's v4 match and its v5 do not.
LOCOMOTION = {"halfcheetah": "HalfCheetah-v4", "hopper": "Hopper-v4", "walker2d": "Walker2d-v4"}
STANDARD_NAME = re.compile(rf"({'|'.join(LOCOMOTION)})([-_](random|medium|expert|mixed|full|replay))+(-v[012])?")
LOCOMOTION_HORIZON = 1_000
CARLA_NAME, CARLA_SCORES, CARLA_FRAME = re.compile(r"carla[-_]lane.*"), REFERENCE_SCORES["carla-lane"], (48, 48, 3)
FRAMES = ("observations", "next_observations")
FRAMES_AT_ONCE = 1_024


@dataclass(frozen=True)
class HDF5(Format):
    """D4RL's HDF5 files, and d3rlpy's dumps."""

    suffixes = (".hdf5", ".h5", ".hdf")

    columns: Columns = Columns()

    def read(self, path: Path) -> Log:
        from benchmark_plugins.formats.hdf5_arrays import mapped, read_arrays

        flat_frames: dict[str, Any] = {}

        def to_frames(array: Any) -> Array | None:
            if (frames := _carla_frames(array)) is not None:
                flat_frames[array.name[1:]] = array.dtype
                return frames
            # The two are merged into one new array, so reading them first would copy them twice.
            return mapped(array) if all(name in array.file for name in FRAMES) else None

        arrays = read_arrays(path, dict.fromkeys(FRAMES, to_frames))
        if {"columns", "num_episodes"} <= arrays.keys():
            return Log.from_episodes(_d3rlpy_episodes(arrays), self.columns.discrete)
        columns, standard = self.columns, STANDARD_NAME.fullmatch(path.stem.lower())
        if "discrete_action" in arrays and columns.discrete is None:
            columns = replace(columns, discrete=bool(arrays["discrete_action"]))
        if standard and columns.horizon is None:
            columns = replace(columns, horizon=LOCOMOTION_HORIZON)
        log = columns.read(arrays, "hdf5", details={"path": path, "flat_frames": flat_frames})
        if standard and not log.environment:
            name, scores = LOCOMOTION[standard[1]], REFERENCE_SCORES[standard[1]]
            return replace(log, environment=EnvironmentId(name), reference_scores=scores)
        return replace(log, reference_scores=CARLA_SCORES) if CARLA_NAME.fullmatch(path.stem.lower()) else log

    def write(self, log: Log, path: Path, final: Path) -> None:
        DeferringFile(path).fill(partial(_write, log))


def _write(log: Log, output: DeferringFile) -> None:
    import h5py

    from benchmark_plugins.formats.hdf5_arrays import read_attributes

    details = log.rest.details if isinstance(log.rest, FlatRest) and log.rest.format == "hdf5" else {}
    flat_type = next(iter(details.get("flat_frames", {}).values()), None)
    with h5py.File(output, "w") as file:
        for name, values in output.until_failure(to_columns(log, "hdf5")):
            if flat_type and name in FRAMES:
                array = file.create_dataset(name, (len(values), values[0].size), flat_type)
                for first in output.until_failure(range(0, len(values), FRAMES_AT_ONCE)):
                    array[first : first + FRAMES_AT_ONCE] = _flat(values[first : first + FRAMES_AT_ONCE], flat_type)
            elif values.dtype.kind == "U" or (values.dtype == object and not values.dtype.metadata):
                file.create_dataset(name, data=values.astype(str).astype(object), dtype=h5py.string_dtype())
            else:
                file[name] = values
        for name, attributes in read_attributes(details["path"]).items() if details else ():
            if name in file:
                file[name].attrs.update(attributes)


def _carla_frames(array: Any) -> Array | None:
    """D4RL's driving frames are flattened and divided by 255. As bytes they take a quarter of the memory."""
    if array.shape[1:] != (np.prod(CARLA_FRAME),) or array.dtype.kind != "f":
        return None
    frames = np.empty((len(array), *CARLA_FRAME), np.uint8)
    for first in range(0, len(array), FRAMES_AT_ONCE):
        scaled = array[first : first + FRAMES_AT_ONCE] * 255
        whole = np.rint(scaled).clip(0, 255)
        if not np.abs(scaled - whole).max() < 1e-3:
            return None
        frames[first : first + FRAMES_AT_ONCE] = whole.reshape(-1, *CARLA_FRAME)
    return frames


def _flat(frames: Array, kind: Any) -> Array:
    return (np.arange(256) / 255).astype(kind)[frames.reshape(len(frames), -1)]


def _d3rlpy_episodes(arrays: dict[str, Array]) -> list[Episode]:
    """A tuple of observations is stored as one numbered array for each member."""

    def observations(number: int) -> Array:
        if (name := f"observations_{number}") in arrays:
            return arrays[name]
        members = [arrays[f"{name}_0"]]
        while (member := arrays.get(f"{name}_{len(members)}")) is not None:
            members.append(member)
        return np.hstack([member.reshape(len(member), -1) for member in members])

    return [
        Episode(observations(n), arrays[f"actions_{n}"], arrays[f"rewards_{n}"], bool(arrays[f"terminated_{n}"]))
        for n in range(int(arrays["num_episodes"]))
    ]
