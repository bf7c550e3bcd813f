"""What decides a component's result: its parameters, its source, and the libraries that the source uses."""

import ast
import logging
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.cache.digests import digest, file_digest, stamp
from benchmark.contracts.component import Component
from benchmark.errors import InputError
from benchmark.registry.parameters import describe, parts

log = logging.getLogger("benchmark")
_version = cache(version)

HARNESS = Path(__file__).parents[1]
SHOWING = ("board", "cli", "kit")
HARNESS_LIBRARIES = ("gymnasium", "numpy", "scipy")


@dataclass(frozen=True)
class Fingerprint:
    """`files` is the digest of the component's own `files()`, and `stamps` are of every file that was read."""

    digest: str
    libraries: dict[str, str]
    files: str
    stamps: dict[Path, object]

    def check_unchanged(self) -> None:
        """Or else the new contents' result would be cached under the old contents' key."""
        for path, taken in self.stamps.items():
            if stamp(path) != taken:
                raise InputError(f"{path} changed during the run: run the command again")


class Fingerprints:
    """Reads each component's source once a run, without importing what it imports."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Component, Fingerprint]] = {}

    def of(self, component: Component) -> Fingerprint:
        if id(component) not in self._known:
            self._known[id(component)] = component, self._take(component)  # holding it keeps its id its own
        return self._known[id(component)][1]

    @cached_property
    def harness(self) -> Fingerprint:
        """The harness's own source, but for what only shows results."""
        sources = [path for path in sorted(HARNESS.rglob("*.py")) if path.relative_to(HARNESS).parts[0] not in SHOWING]
        stamps: dict[Path, object] = {path: stamp(path) for path in sources}
        libraries = {name: _version(name) for name in HARNESS_LIBRARIES}
        return Fingerprint(digest([list(map(file_digest, sources)), libraries]), libraries, "", stamps)

    @cached_property
    def _distributions(self) -> dict[str, list[str]]:
        return dict(packages_distributions())

    def _take(self, component: Component) -> Fingerprint:
        classes = {
            kind
            for piece in [*parts(component), component._rules]
            for kind in type(piece).__mro__
            if not _exempt(kind.__module__)
        }
        used: list[Any] = [each for part in parts(component) for each in part.uses()]
        sources: dict[str, str] = {}
        paths = [path.absolute() for part in parts(component) for path in part.files()]
        stamps: dict[Path, object] = {path: stamp(path) for path in paths}
        libraries = {"numpy": np.__version__}
        for each in [*classes, *used]:
            module, name = (
                (each, each) if isinstance(each, str) else (each.__module__, getattr(each, "__qualname__", "<locals>"))
            )
            spec = getattr(sys.modules[module], "__spec__", None) if module in sys.modules else _locate(module)
            if not (spec and spec.has_location) or module == "__main__" or "<" in name:
                # Its behaviour may hang on variables that no file shows.
                log.warning("%s is not defined at the top of a module, so it runs again each time", name)
                sources[name] = uuid.uuid4().hex
            elif each in used and "site-packages" in str(spec.origin):
                libraries |= self._versions(module)
            else:
                self._read(spec, sources, libraries, stamps)
        files = digest(list(map(file_digest, paths)))
        return Fingerprint(
            digest([describe(component), component._rules, sources, files, libraries]), libraries, files, stamps
        )

    def _versions(self, module: str) -> dict[str, str]:
        return {library: _version(library) for library in self._distributions.get(_top(module), ())}

    def _read(
        self, spec: ModuleSpec, sources: dict[str, str], libraries: dict[str, str], stamps: dict[Path, object]
    ) -> None:
        if spec.name in sources or not spec.has_location or spec.origin is None:
            return
        path = Path(spec.origin)
        stamps[path], sources[spec.name] = stamp(path), file_digest(path)
        for name in _imports(path, spec.parent) if path.suffix == ".py" else ():
            if _exempt(name):
                continue
            if _top(name) != _top(spec.name) and _top(name) in self._distributions:
                libraries.update(self._versions(name))
            elif imported := _locate(name):
                self._read(imported, sources, libraries, stamps)


def _top(name: str) -> str:
    return name.partition(".")[0]


def _exempt(name: str) -> bool:
    """The harness has a fingerprint of its own."""
    return _top(name) == "benchmark" or _top(name) in sys.stdlib_module_names


def _imports(path: Path, package: str | None) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _locate(name: str) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    if not parent:
        return None if name == "__main__" else find_spec(name)
    package = _locate(parent)
    folders = package.submodule_search_locations if package else None
    return PathFinder.find_spec(name, list(folders)) if folders else None
