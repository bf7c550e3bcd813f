"""Finding plugins, and turning what a user typed into their components."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic

import pluggy

from benchmark import hookspecs
from benchmark.components import Attack, Component, Learner, Suite, Task
from benchmark.defenses import Defense
from benchmark.errors import InputError, unknown
from benchmark.parameters import C, configure, parameters

KINDS: dict[str, type[Component]] = {
    "attack": Attack,
    "defense": Defense,
    "learner": Learner,
    "task": Task,
    "suite": Suite,
}

log = logging.getLogger("benchmark")


@dataclass(frozen=True)
class Named(Generic[C]):
    """A component with its label in tables: its name, and any parameters that are not the defaults."""

    label: str
    component: C


class Registry:
    """Every installed component, by kind and name."""

    def __init__(self, plugins: Iterable[EntryPoint] | None = None) -> None:
        self.components: dict[str, dict[str, Component]] = {kind: {} for kind in KINDS}
        owners: dict[tuple[str, str], str] = {}
        for plugin in entry_points(group="benchmark") if plugins is None else plugins:
            try:
                offered = _load(plugin)
            except Exception as error:
                log.warning("skipping the plugin %s, which failed to load: %r", plugin.value, error)
                continue
            for (kind, name), component in offered.items():
                if (owner := owners.setdefault((kind, name), plugin.value)) != plugin.value:
                    raise InputError(f"{owner} and {plugin.value} both offer the {kind} {name!r}: uninstall one")
                self.components[kind][name] = component

    def resolve(self, kind: str, choice: object) -> Named[Any]:
        """Take `name`, `name:key=value,key=value`, or a component."""
        if isinstance(choice, str):
            return self._parse(kind, choice)
        if not isinstance(choice, KINDS[kind]):
            raise InputError(f"{choice!r} is no {kind}: pass a name, or an instance of benchmark.{kind.title()}")
        for name, registered in self.components[kind].items():
            if registered == choice:
                return Named(name, choice)
        return Named(_label(type(choice).__name__, choice, _defaults(choice)), choice)

    def adjust(self, kind: str, named: Named[C], changes: Mapping[str, object]) -> Named[C]:
        """The component with other values for some parameters, and the label that says so."""
        name = named.label.partition(":")[0]
        registered = self.components[kind].get(name)
        return _configured(
            name, named.component, changes, parameters(registered) if registered else _defaults(named.component)
        )

    def _parse(self, kind: str, text: str) -> Named[Any]:
        name, _, rest = (part.strip() for part in text.partition(":"))
        names = {known.lower(): known for known in self.components[kind]}
        if name.lower() not in names:
            raise unknown(kind, name, names, f"See: benchmark list {kind}s")
        name = names[name.lower()]
        registered = self.components[kind][name]
        defaults, typed = parameters(registered), dict[str, str]()
        for pair in filter(str.strip, rest.split(",")):
            key, equals, value = (part.strip() for part in pair.partition("="))
            if key not in defaults:
                raise unknown(f"{name} parameter", key, defaults, f"See: benchmark list {name}")
            if not equals or key in typed:
                raise InputError(f"{name}: give {key} one value, as in {name}:{key}=VALUE")
            typed[key] = value
        return _configured(name, registered, typed, defaults)


def _configured(name: str, component: C, typed: Mapping[str, object], defaults: Mapping[str, object]) -> Named[C]:
    try:
        component = configure(component, typed)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    return Named(_label(name, component, defaults), component)


def _defaults(component: Component) -> dict[str, object]:
    return {field.name: field.default for field in fields(component)}


def _load(plugin: EntryPoint) -> dict[tuple[str, str], Component]:
    """Each plugin gets a manager of its own, so that a broken one takes no other with it."""
    manager = pluggy.PluginManager("benchmark")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin.load())
    manager.check_pending()
    offered = {}
    for kind, base in KINDS.items():
        for components in getattr(manager.hook, f"benchmark_{kind}s")():
            for name, component in components.items():
                if not isinstance(component, base):
                    raise TypeError(f"the {kind} {name!r} is not an instance of benchmark.{base.__name__}")
                offered[kind, name] = component
    return offered


def _label(name: str, component: Component, defaults: Mapping[str, object]) -> str:
    changed = [
        f"{key}={value}" for key, value in parameters(component).items() if repr(value) != repr(defaults.get(key))
    ]
    return f"{name}:{','.join(changed)}" if changed else name
