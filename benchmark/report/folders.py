"""Folders of records, with one for each cell."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from benchmark.errors import InputError
from benchmark.files.drafts import DRAFT, check_writable, drafting
from benchmark.report.records import Record, read_record

OLDER_FORMAT = re.compile(rb'\s*\{\s*"format": *[12]\b')

log = logging.getLogger("benchmark")


class RecordFolder:
    """Where a run keeps its records. Several runs may share one."""

    def __init__(self, path: Path, lock: Path) -> None:
        check_writable(path)
        self.path, self._lock = path, FileLock(lock)

    def save(self, record: Record) -> Path:
        """Replace the cell's record, unless that has more seeds from the same code. No seed's score is destroyed."""
        path = self.path / record.file_name
        with self._lock:
            earlier = {old: read_record(old) for old in (path, *self._older.get(record.cell_name, ())) if old.exists()}
            longer = {old: kept for old, kept in earlier.items() if len(kept.scores) > len(record.scores)}
            if path in longer and longer[path].code == record.code:
                return path
            for old, kept in longer.items():
                aside = old.with_name(f"{old.stem}.{len(kept.scores)}-seeds-{(kept.code or 'older')[:8]}.replaced")
                with drafting(aside) as draft:
                    old.copy(draft)
                log.warning("%s had more seeds, from other code or data. It is kept as %s", old, aside.name)
            with drafting(path) as draft:
                draft.write_text(record.text(), encoding="utf-8")
            for old in earlier.keys() - {path}:
                old.unlink()
        return path

    @cached_property
    def _older(self) -> dict[str, list[Path]]:
        """The records of formats 1 and 2, by the names that their cells have now."""
        found: dict[str, list[Path]] = {}
        for path in self.path.glob("*_*.json"):
            with path.open("rb") as file, suppress(InputError):  # a damaged one is the leaderboard's to report
                if OLDER_FORMAT.match(file.read(50)):
                    found.setdefault(read_record(path).cell_name, []).append(path)
        return found


def find_records(places: Iterable[Path]) -> dict[Path, Record]:
    """Every record in the given files and folders, by its path."""
    paths: dict[Path, Path] = {}
    for place in places:
        found = sorted(place.rglob("*.json")) if place.is_dir() else [place] if place.exists() else []
        if not found:
            raise InputError(f"no records at {place}: give the folder that `benchmark run` wrote")
        paths |= {path.resolve(): path for path in found if not path.parent.name.startswith(DRAFT)}
    records = {path: read_record(path) for path in paths.values()}
    seen: dict[str, Path] = {}
    current = {record.cell_name for record in records.values() if record.format > 2}
    for path, record in records.items():
        # Formats 1 and 2 told cells apart by more than their names, and a folder of them must still open.
        name = record.cell_name if record.cell_name in current else record.file_name
        if (first := seen.setdefault(name, path)) != path:
            raise InputError(f"{first} and {path} record the same cell: keep one")
    return records
