"""NumPy archives with one array for each field."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark import Columns, Format, InputError, Log, check_size, to_columns


@dataclass(frozen=True)
class NPZ(Format):
    """Named arrays, as np.savez writes them."""

    suffixes = (".npz",)

    columns: Columns = Columns()

    def read(self, path: Path) -> Log:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(_declared_bytes(archive, name) for name in archive.namelist() if name.endswith(".npy")))
        with np.load(path) as arrays:
            return self.columns.read({name: np.asarray(values) for name, values in arrays.items()}, "npz")

    def write(self, log: Log, path: Path, final: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for name, values in to_columns(log, "npz"):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(
                        member, values.astype(str) if values.dtype == object else values, allow_pickle=False
                    )


def _declared_bytes(archive: zipfile.ZipFile, name: str) -> int:
    with archive.open(name) as member:
        first_version = np.lib.format.read_magic(member) == (1, 0)
        shape, _, kind = (
            np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        )(member)
    if kind.hasobject:
        raise InputError(
            f"{name[:-4]!r} is pickled, and loading it could run code: save it as numbers, or leave it out"
        )
    return int(np.prod(shape, dtype=float) * kind.itemsize)
