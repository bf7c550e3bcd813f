"""Our readers and CSDPC, beside the library that does the core of the same job."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import minari
import numpy as np
import pandas
import pyarrow
from sklearn.cluster import KMeans

import benchmark
from benchmark_plugins.attacks import benchmark_attacks
from benchmark_plugins.formats import benchmark_formats
from benchmark_plugins.patterns.units import Units, raw_points
from timing.logs import FRAMES, SIZES, log_path
from timing.processes import Result, in_processes, seconds


def _h5py(path: Path) -> object:
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


READERS: dict[str, tuple[str, Callable[[Path], object]]] = {
    "hdf5": ("h5py", _h5py),
    "npz": ("`np.load`", lambda path: dict(np.load(path))),
    "csv": ("`pandas.read_csv`", pandas.read_csv),
    "parquet": ("`pandas.read_parquet`", pandas.read_parquet),
    "minari": ("Minari's episodes", lambda path: list(minari.MinariDataset(path / "data").iterate_episodes())),
}


def _row(job: str, peer: str, size: str, ours: Callable[[], object], theirs: Callable[[], object]) -> Result:
    """The two take turns, so that a change in the machine's pace meets both."""
    turns = [(seconds(ours, 0.2), seconds(theirs, 0.2))]
    while len(turns) < 5 and sum(map(sum, turns)) < 8:
        turns.append((seconds(ours, 0.2), seconds(theirs, 0.2)))
    best = np.min(turns, axis=0)
    return {"job": job, "peer": peer, "size": size, "ours": best[0], "theirs": best[1]}


def _compare(folder: Path) -> list[Result]:
    pyarrow.set_cpu_count(1)
    rows = []
    for size in SIZES | FRAMES:
        for kind, (peer, read) in READERS.items():
            if (path := log_path(folder, size, kind)).exists():
                rows.append(_row(f"Read {kind}", peer, size, partial(_read, kind, path), partial(read, path)))
        data = benchmark.load_data(log_path(folder, size))
        craft, points = partial(_craft, data), raw_points(data.observations, data.actions)
        rows.append(_row("`csdpc`", "its own k-means step", size, craft, partial(_units, data)))
        whole = partial(KMeans(8, n_init=1, random_state=0).fit, points)
        rows.append(_row("`csdpc`", "`KMeans` on every row", size, craft, whole))
    return rows


def _read(kind: str, path: Path) -> object:
    return benchmark_formats()[kind].read(path).data


def _craft(data: benchmark.Dataset) -> object:
    attack = benchmark_attacks()["csdpc"]
    return attack.craft(data, benchmark.AttackContext(rng=np.random.default_rng(0), threat=attack.default_threat()))


def _units(data: benchmark.Dataset) -> Any:
    return Units.fit(data, 8, np.random.default_rng(0).spawn(1)[0]).of_dataset(data)


def measure(folder: Path) -> Iterator[Result]:
    yield from in_processes(_compare, [(folder,)])[0].value
