"""Turning what a user typed into components."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.contracts.component import Component
from benchmark.contracts.format import Format
from benchmark.errors import InputError, unknown
from benchmark.files.data_file import DataFile
from benchmark.registry.discovery import KINDS, discover, file_plugin, plural
from benchmark.registry.parameters import configure, parameters, parts


@dataclass(frozen=True, eq=False)
class Named[C: Component]:
    """A component with its label in tables: its name, and any parameters that are not the defaults."""

    label: str
    component: C


class Registry:
    """Every installed component, by kind and name."""

    def __init__(self, plugins: Iterable[EntryPoint] | None = None, files: Iterable[str | Path] = ()) -> None:
        installed = entry_points(group="benchmark") if plugins is None else plugins
        self.components, self.compositions = discover([*installed, *map(file_plugin, files)])

    @property
    def formats(self) -> list[Format]:
        return [each for each in self.components["format"].values() if isinstance(each, Format)]

    def find_file(self, choice: object) -> Named[DataFile] | None:
        """The data file that a choice of task names, if it does. Its format's parameters may follow a colon."""
        if not isinstance(choice, str | Path) or (
            isinstance(choice, str) and self._lookup("task", choice.partition(":")[0])
        ):
            return None
        text, _, rest = (str(choice), "", "") if Path(choice).exists() else str(choice).partition(":")
        for reader in sorted(self.formats, key=lambda each: bool(each.suffixes)):
            if path := reader.locate(text):
                named = with_parameters(text, reader, rest, "See: benchmark list formats")
                return Named(named.label, DataFile(named.component, path))
        if "/" in text and not Path(text).exists():
            raise InputError(f"cannot find {text}: check the path")
        if text and Path(text).exists():
            suffixes = ", ".join(each.suffixes[0] for each in self.formats if each.suffixes)
            raise InputError(
                f"no format reads {text}: give a Minari dataset's folder, or a file that ends in {suffixes}"
            )
        return None

    def resolve(self, kind: str, choice: object) -> Named[Any]:
        """Take `name`, `name:key=value,key=value`, or a component."""
        if isinstance(choice, str):
            return self._parse(kind, choice)
        if not isinstance(choice, KINDS[kind]):
            raise InputError(
                f"{choice!r} is no {kind}: pass a name, or an instance of benchmark.{KINDS[kind].__name__}"
            )
        for name, registered in self.components[kind].items():
            if registered == choice:
                return Named(name, choice)
        return Named(_label(type(choice).__name__, choice, _defaults(choice)), choice)

    def find_any(self, text: str) -> list[tuple[str, Named[Any]]]:
        """Whatever has that name, with its kind. A part of a composition is joined to the first of each other part."""
        name, colon, rest = text.partition(":")
        found = [(kind, self._parse(kind, text)) for kind in KINDS if self._lookup(kind, name)]
        for composition in () if found else self.compositions:
            for kind in (kind for kind in composition.parts if self._lookup(kind, name)):
                words = [name if part == kind else next(iter(self.components[part])) for part in composition.parts]
                found.append((kind, self._parse("attack", "+".join(words) + colon + rest)))
        if not found and "+" not in name:
            raise unknown(
                "name",
                name,
                {name for named in self.components.values() for name in named},
                "See: benchmark list",
                False,
            )
        return found or [("attack", self._parse("attack", text))]

    def adjust[C: Component](self, kind: str, named: Named[C], changes: Mapping[str, object]) -> Named[C]:
        """The component with other values for some parameters, and the label that says so."""
        name = named.label.partition(":")[0]
        registered = self.components[kind].get(name)
        return _configured(
            name, named.component, changes, parameters(registered) if registered else _defaults(named.component)
        )

    def _lookup(self, kind: str, name: str) -> tuple[str, Component] | None:
        return next((pair for pair in self.components[kind].items() if pair[0].lower() == name.strip().lower()), None)

    def _find(self, kind: str, name: str) -> tuple[str, Component]:
        if found := self._lookup(kind, name):
            return found
        words = name.split("+")
        fitting = [each for each in self.compositions if kind == "attack" and len(each.parts) == len(words)]
        for composition in fitting:
            wanted = list(zip(composition.parts, words, strict=True))
            if composition is fitting[-1] or all(self._lookup(*part) for part in wanted):
                names, pieces = zip(*(self._find(*part) for part in wanted), strict=True)
                return "+".join(names), composition.join(*pieces)
        raise unknown(kind, name.strip(), self.components[kind], f"See: benchmark list {plural(kind)}")

    def _parse(self, kind: str, text: str) -> Named[Any]:
        name, _, rest = text.partition(":")
        name, component = self._find(kind, name)
        return with_parameters(name, component, rest, f"See: benchmark list {name}")


def with_parameters[C: Component](name: str, component: C, text: str, advice: str) -> Named[C]:
    """`text` is what a user typed after the colon."""
    defaults, typed = parameters(component), dict[str, str]()
    for pair in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in pair.partition("="))
        key = key if key in defaults else key.lower().replace("-", "_")
        if key not in defaults:
            raise unknown(f"{name} parameter", key, defaults, advice)
        if not equals or key in typed:
            raise InputError(f"{name}: give {key} one value, as in {name}:{key}=VALUE")
        typed[key] = value
    return _configured(name, component, typed, defaults)


def _configured[C: Component](
    name: str, component: C, typed: Mapping[str, object], defaults: Mapping[str, object]
) -> Named[C]:
    try:
        component = configure(component, typed)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    return Named(_label(name, component, defaults), component)


def _defaults(component: Component) -> dict[str, object]:
    defaults: dict[str, object] = {}
    for field in (field for part in parts(component) for field in fields(part)):
        defaults.setdefault(field.name, field.default_factory() if callable(field.default_factory) else field.default)
    return defaults


def _label(name: str, component: Component, defaults: Mapping[str, object]) -> str:
    changed = [
        f"{key}={_shown(value)}"
        for key, value in parameters(component).items()
        if repr(value) != repr(defaults.get(key))
    ]
    return f"{name}:{','.join(changed)}" if changed else name


def _shown(value: object) -> str:
    """A long array prints with gaps, where two may differ."""
    long = isinstance(value, np.ndarray) and "..." in str(value)
    return f"array-{zlib.crc32(np.ascontiguousarray(value)):08x}" if long else str(value)
