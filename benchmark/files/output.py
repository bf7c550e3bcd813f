"""Writing a dataset where a user asked, without harming what is there."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmark.contracts.defense import Detection
from benchmark.contracts.format import Format
from benchmark.errors import InputError
from benchmark.files.drafts import check_writable, drafting, resolved
from benchmark.model.log import Log

MINARI_FOLDER = re.compile(r"data(/\d+)?")
MINARI_FILE = re.compile(r"data/(main_data\.hdf5|(\d+/)?metadata\.json|\d+/part-\d+\.(arrow|parquet))")


def check_output(path: Path, inputs: Iterable[Path], force: bool, folder: bool = True) -> None:
    target = resolved(path)
    if target.is_dir() and not folder:
        raise InputError(f"{path} is a folder: give a file's path")
    for given in inputs:
        if _within(target, resolved(given)) or _within(resolved(given), target):
            raise InputError(f"writing {path} would overwrite the input {given}: choose another path")
    if target.is_file() or (target.is_dir() and any(target.iterdir())):
        if target.is_dir() and not _only_minari(target):
            raise InputError(f"{path} is a folder that holds more than a dataset: choose another path")
        if not force:
            raise InputError(f"{path} exists: choose another path, or replace it with --force")
    elif target.exists() and not target.is_dir():
        raise InputError(f"{path} is a device or a pipe: give a file's path")
    check_writable(target.parent)


def _within(path: Path, outer: Path) -> bool:
    """Under any of its names, such as a hard link or another letter case."""
    return path.is_relative_to(outer) or (
        outer.exists() and any(place.exists() and place.samefile(outer) for place in (path, *path.parents))
    )


def _only_minari(folder: Path) -> bool:
    held = [folder / "data/main_data.hdf5", folder / "data/0/metadata.json"]
    return (
        (folder / "data/metadata.json").is_file()
        and any(path.is_file() for path in held)
        and all(
            (MINARI_FOLDER if path.is_dir() else MINARI_FILE).fullmatch(path.relative_to(folder).as_posix())
            for path in folder.rglob("*")
        )
    )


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
    with drafting(path) as draft:
        writer.write(log, draft, resolved(path))


def write_scores(detection: Detection, path: Path) -> None:
    import pyarrow.csv

    columns = {
        "row": np.arange(len(detection.scores)),
        "score": detection.scores,
        "flagged": np.int8(detection.flagged),
    }
    with drafting(path) as draft:
        pyarrow.csv.write_csv(pyarrow.table(columns), draft, pyarrow.csv.WriteOptions(quoting_header="none"))
