"""The one way to write a file or a folder: as a draft beside its place, which is renamed once it is whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from benchmark.errors import InputError

DRAFT = ".draft-"


def resolved(path: str | Path) -> Path:
    """Where a write would land. Check this, not what was typed: `new/../docs` does not exist until `new` is made."""
    return Path(path).expanduser().resolve()


@contextmanager
def drafting(path: str | Path) -> Iterator[Path]:
    """Yields a path that does not exist yet. If the block fails, all is left as it was, with no new folder."""
    target = resolved(path)
    with _explained(path), _folder(target.parent), TemporaryDirectory(prefix=DRAFT, dir=target.parent) as desk:
        draft, old = Path(desk, f"new{Path(path).suffix}"), Path(desk, "old")
        yield draft
        try:
            if target.exists() and (target.is_dir() or draft.is_dir()):  # a rename replaces only a file with a file
                target.rename(old)
            draft.replace(target)
        finally:
            if old.exists() and draft.exists():
                old.rename(target)


def check_writable(folder: str | Path) -> None:
    """Refuse, before any long work, a folder that its results could not be written in."""
    nearest = next(place for place in (resolved(folder), *resolved(folder).parents) if place.exists())
    with _explained(folder):
        TemporaryFile(dir=nearest).close()


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error).partition("\n")[0]
        raise InputError(
            f"cannot write {path} ({cause}): make room or allow it there, or choose another path"
        ) from None


@contextmanager
def _folder(folder: Path) -> Iterator[None]:
    missing = [place for place in (folder, *folder.parents) if not place.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):
            for place in missing:
                place.rmdir()
        raise
