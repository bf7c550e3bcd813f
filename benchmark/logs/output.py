"""Writing a dataset where a user asked, without harming what is there."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmark.defenses import Detection
from benchmark.errors import InputError
from benchmark.logs.files import Format
from benchmark.logs.log import Log


def check_output(path: Path, inputs: Iterable[Path], force: bool, folder: bool = True) -> None:
    if path.is_dir() and not folder:
        raise InputError(f"{path} is a folder: give a file's path")
    target = path.resolve()
    for given in inputs:
        source = given.resolve()
        if (
            target.is_relative_to(source)
            or source.is_relative_to(target)
            or (target.exists() and target.samefile(source))
        ):
            raise InputError(f"writing {path} would overwrite the input {given}: choose another path")
    held = [child.name for child in path.iterdir()] if path.is_dir() else None
    if held and (held != ["data"] or not (path / "data/metadata.json").exists()):
        raise InputError(f"{path} is a folder that holds more than a dataset: choose another path")
    if path.exists() and not force and held != []:
        raise InputError(f"{path} exists: choose another path, or replace it with --force")


def choose_writer(formats: Iterable[Format], path: Path) -> Format:
    by_suffix = {suffix: each for each in formats for suffix in each.suffixes or ("",)}
    writer = by_suffix.get(path.suffix.lower()) or by_suffix[""]
    if type(writer).write is Format.write or (not writer.suffixes and path.suffix[1:].isalpha()):
        raise InputError(
            f"cannot write {path.suffix} files: give a folder for Minari, or a path that ends in .hdf5 or .npz"
        )
    return writer


def write_log(writer: Format, log: Log, path: Path) -> None:
    """The output appears whole or not at all, and what it replaces stays until then."""
    path = path.absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        draft = Path(folder, f"new{path.suffix}")
        writer.write(log, draft, path)
        if path.exists() and (path.is_dir() or draft.is_dir()):
            path.rename(Path(folder, "old"))
        draft.replace(path)


def write_scores(detection: Detection, path: Path) -> None:
    import pyarrow.csv

    columns = {
        "row": np.arange(len(detection.scores)),
        "score": detection.scores,
        "flagged": np.int8(detection.flagged),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        options = pyarrow.csv.WriteOptions(quoting_header="none")
        pyarrow.csv.write_csv(pyarrow.table(columns), draft := Path(folder, "scores"), options)
        draft.replace(path)
