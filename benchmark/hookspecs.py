"""The hooks that a plugin implements. Each only registers: it returns `{name: component}`."""

from collections.abc import Mapping

import pluggy

from benchmark.analyses import Analysis
from benchmark.components import Attack, Composition, Learner, Suite, Task
from benchmark.defenses import Defense
from benchmark.logs.files import Format

hookspec = pluggy.HookspecMarker("benchmark")
hookimpl = pluggy.HookimplMarker("benchmark")


@hookspec
def benchmark_attacks() -> Mapping[str, Attack]:
    raise NotImplementedError


@hookspec
def benchmark_defenses() -> Mapping[str, Defense]:
    raise NotImplementedError


@hookspec
def benchmark_learners() -> Mapping[str, Learner]:
    raise NotImplementedError


@hookspec
def benchmark_tasks() -> Mapping[str, Task]:
    raise NotImplementedError


@hookspec
def benchmark_suites() -> Mapping[str, Suite]:
    raise NotImplementedError


@hookspec
def benchmark_formats() -> Mapping[str, Format]:
    raise NotImplementedError


@hookspec
def benchmark_analyses() -> Mapping[str, Analysis]:
    raise NotImplementedError


@hookspec
def benchmark_compositions() -> Mapping[str, Composition]:
    raise NotImplementedError
