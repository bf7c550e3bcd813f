"""The built-in formats of data files."""

from benchmark import Format, hookimpl
from benchmark_plugins.formats.hdf5 import HDF5
from benchmark_plugins.formats.minari import Minari
from benchmark_plugins.formats.npz import NPZ
from benchmark_plugins.formats.tables import CSV, Parquet


@hookimpl
def benchmark_formats() -> dict[str, Format]:
    return {"hdf5": HDF5(), "npz": NPZ(), "csv": CSV(), "parquet": Parquet(), "minari": Minari()}
