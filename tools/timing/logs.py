"""Synthetic logs of a given size, in every format. No component was tuned on them."""

from pathlib import Path

import h5py
import numpy as np
import pandas
import pyarrow.csv

import benchmark

EPISODE = 1_000
SIZES = {"10,000 rows": 10_000, "100,000 rows": 100_000, "1M rows": 1_000_000}
FRAMES = {"1,000 frames": 1_000, "10,000 frames": 10_000}
FORMATS = {"hdf5": ".hdf5", "npz": ".npz", "csv": ".csv", "parquet": ".parquet", "minari": "-v0"}


def log_path(folder: Path, size: str, kind: str = "hdf5") -> Path:
    return folder / f"{'rows' if size in SIZES else 'frames'}{(SIZES | FRAMES)[size]}{FORMATS[kind]}"


def write_logs(folder: Path, size: str) -> None:
    columns = spiral(SIZES[size]) if size in SIZES else moving_light(FRAMES[size])
    with h5py.File(log_path(folder, size), "w") as file:
        file.update(columns)
    np.savez(log_path(folder, size, "npz"), allow_pickle=False, **columns)
    benchmark.poison(log_path(folder, size), "noise", log_path(folder, size, "minari"), rate=0)
    if size in SIZES:
        flat = {
            f"{name}_{place}" if values.ndim > 1 else name: column
            for name, values in columns.items()
            for place, column in enumerate(values.reshape(len(values), -1).T)
        }
        pandas.DataFrame(flat).to_parquet(log_path(folder, size, "parquet"))
        pyarrow.csv.write_csv(pyarrow.table(flat), log_path(folder, size, "csv"))


def spiral(rows: int) -> dict[str, benchmark.Array]:
    """HalfCheetah's shapes, in D4RL's layout: a slow spiral that actions nudge."""
    rng = np.random.default_rng(0)
    actions = rng.random((rows // EPISODE, EPISODE, 6), np.float32) * 2 - 1
    turn = np.float32(0.97 * np.linalg.qr(np.eye(17) + 0.1 * rng.normal(size=(17, 17)))[0])
    states = rng.standard_normal((len(actions), EPISODE + 1, 17), np.float32)
    for step in range(EPISODE):
        states[:, step + 1] = states[:, step] @ turn + 0.3 * np.tile(actions[:, step], 3)[:, :17]
    return {
        "observations": states[:, :-1].reshape(rows, 17),
        "next_observations": states[:, 1:].reshape(rows, 17),
        "actions": actions.reshape(rows, 6),
        "rewards": states[:, 1:, 0].ravel(),
        "terminals": np.zeros(rows, bool),
        "timeouts": np.arange(rows) % EPISODE == EPISODE - 1,
    }


def moving_light(rows: int) -> dict[str, benchmark.Array]:
    """CARLA's shapes: 48×48 RGB stripes that actions slide along."""
    actions = np.random.default_rng(0).uniform(-1, 1, (rows, 2)).astype(np.float32)
    place, across = 0.2 * (actions.cumsum(axis=0) - actions), np.linspace(0, 9, 48, dtype=np.float32)
    down, along = (np.sin(place[:, axis, None] + across) for axis in (0, 1))
    shade = (127 + 60 * (down[:, :, None] + along[:, None])).astype(np.uint8)
    return {
        "observations": np.stack([shade, shade // 2, 255 - shade], axis=3),
        "actions": actions,
        "rewards": down[:, 0],
        "timeouts": np.arange(rows) % 250 == 249,
    }
