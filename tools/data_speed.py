"""Time the data commands through the command line, with their peak memory, on synthetic logs of a given size."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
import typer

RECORD = Path(__file__).parents[1] / "docs" / "records" / "data-speed.json"
EPISODE, FRAMES = 1_000, 100_000


def write_log(path: Path, rows: int) -> None:
    """HalfCheetah's shapes, in D4RL's layout: a slow spiral that actions nudge."""
    rng = np.random.default_rng(0)
    actions = rng.random((rows // EPISODE, EPISODE, 6), np.float32) * 2 - 1
    turn = np.float32(0.97 * np.linalg.qr(np.eye(17) + 0.1 * rng.normal(size=(17, 17)))[0])
    states = rng.standard_normal((len(actions), EPISODE + 1, 17), np.float32)
    for step in range(EPISODE):
        states[:, step + 1] = states[:, step] @ turn + 0.3 * np.tile(actions[:, step], 3)[:, :17]
    with h5py.File(path, "w") as file:
        file.update(observations=states[:, :-1].reshape(rows, 17), next_observations=states[:, 1:].reshape(rows, 17))
        file.update(actions=actions.reshape(rows, 6), rewards=states[:, 1:, 0].ravel(), terminals=np.zeros(rows, bool))
        file["timeouts"] = np.arange(rows) % EPISODE == EPISODE - 1


def write_frames(path: Path) -> None:
    rng = np.random.default_rng(0)
    scenes = rng.integers(256, size=(500, 6912)).astype(np.float32) / 255
    with h5py.File(path, "w") as file:
        frames = file.create_dataset("observations", (FRAMES, 6912), np.float32)
        for first in range(0, FRAMES, EPISODE):
            frames[first : first + EPISODE] = scenes[rng.integers(500, size=EPISODE)]
        file.update(
            actions=rng.uniform(-1, 1, (FRAMES, 2)), rewards=np.ones(FRAMES), timeouts=np.arange(FRAMES) % 250 == 249
        )


def timed(what: str, source: Path, *words: object) -> dict[str, Any]:
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status, words
    size = sum(path.stat().st_size for path in (source, *source.rglob("*")) if path.is_file())
    row = {
        "Job": what,
        "File (MB)": round(size / 1e6),
        "Seconds": round(time.perf_counter() - began, 1),
        "Peak (MB)": round(usage.ru_maxrss / 1e3),
    }
    print(row, file=sys.stderr)
    return row


def measure(folder: Path) -> Iterator[dict[str, Any]]:
    small, large, frames, command = folder / "1M.hdf5", folder / "10M.hdf5", folder / "frames.hdf5", ("-m", "benchmark")
    poison = "--attack", "csdpc", "--force", "--output", folder / "out.hdf5"
    # In other processes: a child's peak memory starts at its parent's.
    for call in (
        f"write_log(Path({str(small)!r}), 10**6)",
        f"write_log(Path({str(large)!r}), 10**7)",
        f"write_frames(Path({str(frames)!r}))",
    ):
        subprocess.run(
            [sys.executable, "-c", f"from data_speed import *; {call}"], cwd=Path(__file__).parent, check=True
        )
    for name in ("1M.npz", "1M-v0"):
        subprocess.run(
            [sys.executable, *command, "poison", small, "--attack", "noise", "--rate", "0", "--output", folder / name],
            capture_output=True,
            check=True,
        )
    for kind, path in (("HDF5", small), ("npz", folder / "1M.npz"), ("Minari", folder / "1M-v0")):
        yield timed(f"Load 1M rows of {kind}", path, "-c", f"import benchmark; benchmark.load_data({str(path)!r})")
    for path in (small, large):
        yield timed(f"`inspect`, {path.stem} rows", path, *command, "inspect", path)
        yield timed(f"`poison`, {path.stem} rows", path, *command, "poison", path, *poison)
    yield timed("`poison`, 100,000 frames", frames, *command, "poison", frames, *poison)
    for detector in ("consistency", "gradcon", "isolation-forest"):
        yield timed(f"`scan` with `{detector}`, 1M rows", small, *command, "scan", small, "--defense", detector)


def main() -> None:
    """It needs 10 GB of temporary disk."""
    with TemporaryDirectory() as folder:
        RECORD.write_text(json.dumps(list(measure(Path(folder))), indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
