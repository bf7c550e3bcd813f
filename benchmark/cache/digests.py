"""Digests of values and of files."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from benchmark.contracts.component import Component
from benchmark.errors import InputError
from benchmark.registry.parameters import describe


def canonical(value: object) -> str:
    """The same text for equal values, in any process."""
    return json.dumps(value, sort_keys=True, default=_plain)


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def identify(component: Component) -> str:
    return digest(describe(component))


def _plain(value: Any) -> object:
    if isinstance(value, Component):
        return describe(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return str(value)
    raise InputError(f"a parameter cannot be a {type(value).__name__}: use numbers, text, paths, arrays or components")


def stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does, and is far quicker to take than a digest."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
