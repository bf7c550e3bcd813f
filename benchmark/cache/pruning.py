"""Listing what the cache holds, and deleting it. Only what carries the cache's own marks is listed at all."""

import json
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmark.cache.store import LOCK, MANIFEST, Store
from benchmark.errors import InputError
from benchmark.files.drafts import DRAFT

KEYED = re.compile(r"(.+-)?[0-9a-f]{24,32}(\.log|\.npz|\.tmp)?")
LEFTOVERS = "leftovers"
DAY = 86_400


class Item(NamedTuple):
    kind: str
    path: Path
    files: list[Path]
    size: int
    used: float


def survey(store: Store) -> Iterator[Item]:
    for kind in sorted(path.name for path in store.root.glob("*/") if not path.is_symlink()):
        for folder in _keyed(store.root / kind):
            with suppress(OSError, ValueError, KeyError, TypeError):
                manifest = folder / MANIFEST
                written = [folder / name for name in json.loads(manifest.read_bytes())["sizes"]]
                inside = [
                    path for path in written if path.is_file() and path.resolve().is_relative_to(folder.resolve())
                ]
                yield _item(kind, folder, [manifest, *inside])
    for kind in ("logs", "checkpoints"):
        yield from (_item(kind, path, [path]) for path in _keyed(store.root / kind) if path.is_file())
    for mark in (*store.root.glob(f"scratch/*/{LOCK}"), *store.root.glob(f"checkpoints/{DRAFT}*/*")):
        with suppress(OSError):  # a run that is going on deletes its own
            yield _item(LEFTOVERS, mark.parent, [path for path in mark.parent.rglob("*") if path.is_file()] or [mark])


def summarise(items: Iterator[Item]) -> list[dict[str, Any]]:
    kinds = defaultdict(list)
    for item in items:
        kinds[item.kind].append(item)
    return [
        {
            "kind": kind,
            "items": len(group),
            "megabytes": round(sum(item.size for item in group) / 1e6, 1),
            "last used": time.strftime("%Y-%m-%d %H:%M", time.localtime(max(item.used for item in group))),
        }
        for kind, group in kinds.items()
    ]


def prune(store: Store, days: float) -> list[Item]:
    if store.in_use():
        raise InputError(f"a run is using {store.root}: prune it when that has ended")
    doomed = [item for item in survey(store) if item.kind == LEFTOVERS or item.used <= time.time() - days * DAY]
    for item in doomed:
        if item.kind == LEFTOVERS:
            shutil.rmtree(item.path, ignore_errors=True)
            continue
        for path in item.files:
            path.unlink(missing_ok=True)
        for folder in sorted([item.path, *item.path.rglob("*")], reverse=True):
            with suppress(OSError):  # it holds something of someone else's, or is no folder
                folder.rmdir()
    return doomed


def _keyed(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*")) if KEYED.fullmatch(path.name) and not path.is_symlink()]


def _item(kind: str, path: Path, files: list[Path]) -> Item:
    return Item(kind, path, files, sum(file.stat().st_size for file in files), files[0].stat().st_mtime)
