"""The hooks that a plugin implements. Each only registers: it returns `{name: component}`."""

from collections.abc import Mapping

import pluggy

from benchmark.components import Attack, Learner, Suite, Task
from benchmark.defenses import Defense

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
