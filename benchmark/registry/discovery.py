"""Finding plugins, and collecting what they offer."""

import importlib
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pluggy

from benchmark.contracts.analysis import Analysis
from benchmark.contracts.attack import Attack, Composition
from benchmark.contracts.component import Component, Suite
from benchmark.contracts.defense import Defense
from benchmark.contracts.format import Format
from benchmark.contracts.learner import Learner
from benchmark.contracts.task import Task
from benchmark.errors import InputError, returned
from benchmark.registry import hookspecs

type Components = dict[str, dict[str, Component]]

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


def discover(plugins: Iterable[EntryPoint]) -> tuple[Components, list[Composition]]:
    """Call each hook once. Only if that goes wrong is each plugin asked alone, so that a broken one takes no other."""
    manager, blocked = (
        pluggy.PluginManager("benchmark"),
        os.environ.get("BENCHMARK_BLOCK", "").replace(",", " ").split(),
    )
    manager.add_hookspecs(hookspecs)
    if os.environ.get("BENCHMARK_TRACE"):
        manager.trace.root.setwriter(sys.stderr.write)
        manager.enable_tracing()
    # pluggy calls the last one first.
    for plugin in reversed({plugin.value: plugin for plugin in plugins}.values()):
        if {plugin.name, plugin.value} & set(blocked):
            manager.set_blocked(plugin.value)
            continue
        with _forgiving(manager, plugin.value):
            # Entry points cannot name a module such as my-attack, which a file may well be.
            loaded = plugin.load() if ":" in plugin.value else importlib.import_module(plugin.value)
            manager.register(loaded, plugin.value)
    with suppress(Exception, SystemExit):
        return _collect(manager)
    _drop_broken(manager)
    try:
        return _collect(manager)
    except Exception as error:
        raise InputError(f"the plugins fail together ({error}): find which with BENCHMARK_TRACE=1") from None


def _collect(manager: pluggy.PluginManager, only: object = None) -> tuple[Components, list[Composition]]:
    """What all the plugins offer, or `only` one."""
    compositions = _compositions(manager)  # of all, since one plugin may offer parts for another's
    kinds = KINDS | {kind: base for composition in compositions for kind, base in composition.parts.items()}
    known = {"benchmark_compositions", *(f"benchmark_{plural(kind)}" for kind in kinds)}
    for plugin in [only] if only else manager.get_plugins():
        if not (hooks := {hook.name for hook in manager.get_hookcallers(plugin) or ()}):
            raise LookupError("it has no hook: mark a function such as benchmark_attacks with @benchmark.hookimpl")
        if hooks - known:
            raise LookupError(f"there is no hook {min(hooks - known)}")
    components: Components = {kind: {} for kind in kinds}
    for kind, base in kinds.items():
        for name, component in _call(manager, f"benchmark_{plural(kind)}", only):
            if not isinstance(component, base):
                raise TypeError(f"the {kind} {name!r} is not an instance of {base.__name__}")
            if name.lower() in map(str.lower, components[kind]):
                raise LookupError(f"the {kind} {name!r} is offered twice")
            components[kind][name] = component
    return components, compositions


def _compositions(manager: pluggy.PluginManager, only: object = None) -> list[Composition]:
    return [returned(name, each, Composition) for name, each in _call(manager, "benchmark_compositions", only)]


def _call(manager: pluggy.PluginManager, hook: str, only: object) -> list[tuple[str, Any]]:
    others = manager.get_plugins() - {only} if only else ()
    offers = manager.subset_hook_caller(hook, others)() if hasattr(manager.hook, hook) else []
    return [pair for offer in offers for pair in offer.items()]


def _drop_broken(manager: pluggy.PluginManager) -> None:
    sources = [source for source, plugin in reversed(manager.list_name_plugin()) if plugin]
    for source in sources:
        with _forgiving(manager, source):
            _compositions(manager, manager.get_plugin(source))
    owners: dict[tuple[str, str], str] = {}
    for source in filter(manager.has_plugin, sources):
        offered: Components = {}
        with _forgiving(manager, source):
            offered, _ = _collect(manager, manager.get_plugin(source))
        for kind, name in [(kind, name) for kind, named in offered.items() for name in named]:
            if (owner := owners.setdefault((kind, name.lower()), source)) != source:
                raise InputError(f"{owner} and {source} both offer the {kind} {name!r}: rename or uninstall one")


@contextmanager
def _forgiving(manager: pluggy.PluginManager, source: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        log.warning("skipping the plugin %s, which failed to load: %r", source, error)
        manager.set_blocked(source)
