"""Minari datasets: a folder, a local id, or a hosted id."""

import os
import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from benchmark import Format, InputError, Log

ID = re.compile(r"([-\w]+/)*[-\w]+-v\d+")


@dataclass(frozen=True)
class Minari(Format):
    """Minari datasets, by folder or by id."""

    def locate(self, text: str) -> Path | None:
        path = Path(text).expanduser()
        data = path.parent if path.name in ("main_data.hdf5", "metadata.json") else path
        inside = [data.parent] if data.name == "data" else []
        for folder in (path, *inside, *([root() / text] if ID.fullmatch(text) else [])):
            if (folder / "data" / "metadata.json").is_file():
                return folder
        namespace, slash, _ = text.partition("/")
        return _download(text) if ID.fullmatch(text) and slash and not Path(namespace).exists() else None

    def read(self, path: Path) -> Log:
        from benchmark_plugins.formats.minari_reading import read_minari

        return read_minari(path)

    def write(self, log: Log, path: Path, final: Path) -> None:
        from benchmark_plugins.formats.minari_writing import write_minari

        name = final.name
        if final.resolve().is_relative_to(root().resolve()):
            name = final.resolve().relative_to(root().resolve()).as_posix()
            if not ID.fullmatch(name):  # it would break the listing of all the user's datasets
                raise InputError(f"{name!r} is no Minari id: use letters, digits, - and _, and end with -v0")
        write_minari(log, path, name if ID.fullmatch(name) else re.sub(r"[^-\w]", "_", name) + "-v0")


def root() -> Path:
    return Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets"))


def _download(name: str) -> Path:
    import minari

    try:
        with redirect_stdout(sys.stderr):
            minari.download_dataset(name)
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"{name} is not under {root()}, and Minari could not fetch it ({cause}): check the id"
        ) from None
    return root() / name
