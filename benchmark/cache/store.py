"""The cache: one folder for each finished job, which appears whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from benchmark.cache.digests import digest, file_digest
from benchmark.errors import InputError

MANIFEST = "entry.json"
LOCK = "benchmark.lock"


@dataclass(frozen=True)
class Entry:
    """A job's output. `facts` is its small, JSON part. `digest` covers its arrays, or with none, the facts."""

    folder: Path
    digest: str
    facts: dict[str, Any]
    seconds: float

    @property
    def key(self) -> str:
        return "/".join(self.folder.parts[-2:])


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def default(cls) -> Store:
        home = os.environ.get("BENCHMARK_HOME") or user_cache_path("offline-rl-robustness-benchmark")
        return cls(Path(home).expanduser().absolute())

    def get(self, key: str) -> Entry | None:
        """The entry, unless it is missing or one of its files was cut short."""
        folder = self.root / key
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if all((folder / name).stat().st_size == size for name, size in manifest["sizes"].items()):
                return Entry(folder, manifest["digest"], manifest["facts"], manifest["seconds"])
        except OSError, ValueError, KeyError, TypeError:
            pass
        return None

    def use(self, key: str) -> Entry | None:
        """`get`, and note the time, by which the cache is pruned."""
        if entry := self.get(key):
            with suppress(OSError):
                os.utime(entry.folder / MANIFEST)
        return entry

    def timings(self, family: str) -> list[float]:
        """The seconds that a few of the entries took whose keys start with `family`."""
        stage, _, start = family.partition("/")
        names = islice((self.root / stage).glob(f"{start}*"), 5)
        return [entry.seconds for folder in names if (entry := self.get(f"{stage}/{folder.name}"))]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the cache's own disk, so that what is built there can be renamed into place."""
        try:
            (self.root / "scratch").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {self.root} as the cache ({error.strerror}): set BENCHMARK_HOME") from None
        with (
            TemporaryDirectory(dir=self.root / "scratch", ignore_cleanup_errors=True) as folder,
            FileLock(Path(folder, LOCK)),
        ):
            yield Path(folder)

    def in_use(self) -> bool:
        """Whether a living process holds a scratch folder."""
        try:
            for path in (self.root / "scratch").glob(f"*/{LOCK}"):
                FileLock(path).acquire(blocking=False).lock.release()
        except Timeout:
            return True
        return False

    def put(self, key: str, built: Path, facts: dict[str, Any], seconds: float) -> Entry:
        files = {path.relative_to(built).as_posix(): path for path in built.rglob("*") if path.is_file()}
        arrays = {name: file_digest(path) for name, path in files.items() if path.suffix[:3] == ".np"}
        manifest = {
            "digest": digest(arrays or facts),
            "sizes": {name: path.stat().st_size for name, path in files.items()},
            "facts": facts,
            "seconds": seconds,
        }
        (built / MANIFEST).write_text(json.dumps(manifest, allow_nan=False))
        folder = self.root / key
        folder.parent.mkdir(exist_ok=True)
        if folder.exists() and self.get(key) is None:
            shutil.rmtree(folder, ignore_errors=True)
        try:
            built.rename(folder)
        except OSError:
            if not folder.exists():  # otherwise another run finished the same job first
                raise
        entry = self.get(key)
        if entry is None:
            raise OSError(f"the cache entry {folder} is damaged: delete it")
        return entry

    def log_path(self, key: str) -> Path:
        (self.root / "logs").mkdir(parents=True, exist_ok=True)
        return self.root / "logs" / f"{key.replace('/', '-')}.log"

    def checkpoint_path(self, key: str) -> Path:
        return self.root / "checkpoints" / f"{key.replace('/', '-')}.npz"
