"""The hooks that a plugin implements. Each only registers: it returns `{name: component}`."""

# mypy: disable-error-code="empty-body"
from collections.abc import Mapping

import pluggy

from benchmark.contracts.analysis import Analysis
from benchmark.contracts.attack import Attack, Composition
from benchmark.contracts.component import Suite
from benchmark.contracts.defense import Defense
from benchmark.contracts.format import Format
from benchmark.contracts.learner import Learner
from benchmark.contracts.task import Task

hookspec = pluggy.HookspecMarker("benchmark")
hookimpl = pluggy.HookimplMarker("benchmark")


@hookspec
def benchmark_attacks() -> Mapping[str, Attack]: ...


@hookspec
def benchmark_defenses() -> Mapping[str, Defense]: ...


@hookspec
def benchmark_learners() -> Mapping[str, Learner]: ...


@hookspec
def benchmark_tasks() -> Mapping[str, Task]: ...


@hookspec
def benchmark_suites() -> Mapping[str, Suite]: ...


@hookspec
def benchmark_formats() -> Mapping[str, Format]: ...


@hookspec
def benchmark_analyses() -> Mapping[str, Analysis]: ...


@hookspec
def benchmark_compositions() -> Mapping[str, Composition]: ...
