"""A format of data files."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from benchmark.contracts.component import Component
from benchmark.errors import InputError
from benchmark.model.log import Log


@dataclass(frozen=True)
class Format(Component, ABC):
    """Reads a kind of data file, and perhaps writes it. The format with no `suffixes` writes every other path."""

    suffixes: ClassVar[tuple[str, ...]] = ()

    def locate(self, text: str) -> Path | None:
        """The file or folder that a user's text names, if it is in this format. By default, by its suffix."""
        path = Path(text).expanduser()
        return path if path.suffix.lower() in self.suffixes and not path.is_dir() else None

    @abstractmethod
    def read(self, path: Path) -> Log:
        """The file's data, or an `InputError` that names its fault: `Columns().read(arrays_by_name)`."""

    def write(self, log: Log, path: Path, final: Path) -> None:
        """Write a new `path`, which becomes `final` once whole: `np.savez(path, **dict(to_columns(log, "mine")))`."""
        raise InputError(f"{final.suffix} files are only read: write a Minari folder, an .hdf5 or an .npz")
