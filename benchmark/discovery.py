"""Finding plugins, and collecting what they offer."""

import importlib
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pluggy

from benchmark import hookspecs
from benchmark.analyses import Analysis
from benchmark.components import Attack, Component, Composition, Learner, Suite, Task
from benchmark.defenses import Defense
from benchmark.errors import InputError
from benchmark.logs.files import Format

KINDS: dict[str, type[Component]] = {
    "attack": Attack,
    "defense": Defense,
    "learner": Learner,
    "task": Task,
    "format": Format,
    "analysis": Analysis,
    "suite": Suite,
}

log = logging.getLogger("benchmark")


def plural(kind: str) -> str:
    return "analyses" if kind == "analysis" else f"{kind}s"


def file_plugin(given: str | Path) -> EntryPoint:
    """The file's folder joins the import path, so that workers find it and it finds its neighbours."""
    path = Path(given).expanduser().resolve()
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"the plugin {given} is not a Python file: give the path of one, such as my_attack.py")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    spec = find_spec(path.stem) if "." not in path.stem else None
    if not (spec and spec.origin and Path(spec.origin).resolve() == path):
        raise InputError(
            f"the plugin {given} cannot be imported as {path.stem!r}, which is taken or no name: rename it"
        )
    return EntryPoint(path.stem, path.stem, "benchmark")


def discover(plugins: Iterable[EntryPoint]) -> tuple[dict[str, dict[str, Component]], list[Composition]]:
    """Each plugin gets a manager of its own, so that a broken one takes no other with it."""
    managers: dict[str, pluggy.PluginManager] = {}
    compositions: list[Composition] = []
    for plugin in plugins:
        with _forgiving(plugin.value):
            manager = pluggy.PluginManager("benchmark")
            manager.add_hookspecs(hookspecs)
            # Entry points cannot name a module such as my-attack, which a file may well be.
            manager.register(plugin.load() if ":" in plugin.value else importlib.import_module(plugin.value))
            compositions += [each for offered in manager.hook.benchmark_compositions() for each in offered.values()]
            managers[plugin.value] = manager
    kinds = KINDS | {kind: base for composition in compositions for kind, base in composition.parts.items()}
    components: dict[str, dict[str, Component]] = {kind: {} for kind in kinds}
    owners: dict[tuple[str, str], str] = {}
    for source, manager in managers.items():
        offered = {}
        with _forgiving(source):
            offered = _offered(manager, kinds)
        for (kind, name), component in offered.items():
            if (owner := owners.setdefault((kind, name.lower()), source)) != source:
                raise InputError(f"{owner} and {source} both offer the {kind} {name!r}: rename or uninstall one")
            components[kind][name] = component
    return components, compositions


@contextmanager
def _forgiving(source: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        log.warning("skipping the plugin %s, which failed to load: %r", source, error)


def _offered(manager: pluggy.PluginManager, kinds: Mapping[str, type[Component]]) -> dict[tuple[str, str], Any]:
    hooks = {name: hook for name, hook in vars(manager.hook).items() if hook.get_hookimpls()}
    if not hooks:
        raise LookupError("it has no hook: mark a function such as benchmark_attacks with @benchmark.hookimpl")
    if stray := hooks.keys() - {"benchmark_compositions", *(f"benchmark_{plural(kind)}" for kind in kinds)}:
        raise LookupError(f"there is no hook {min(stray)}")
    offered = {}
    for kind, base in kinds.items():
        for components in hooks.get(f"benchmark_{plural(kind)}", list)():
            for name, component in components.items():
                if not isinstance(component, base):
                    raise TypeError(f"the {kind} {name!r} is not an instance of {base.__name__}")
                offered[kind, name] = component
    return offered
