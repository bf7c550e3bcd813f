"""Checking that a component keeps its contract."""

import annotationlib
import re
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import cloudpickle
import numpy as np

from benchmark.cache.digests import identify
from benchmark.contracts.attack import Attack
from benchmark.contracts.component import Component, Suite
from benchmark.contracts.context import FolderContext
from benchmark.contracts.task import Task
from benchmark.errors import InputError, OverBudget, wrote_to_input
from benchmark.kit.exercises import Sample, exercise
from benchmark.kit.samples import SAMPLES, shortened
from benchmark.model.dataset import Dataset
from benchmark.registry.names import Registry

WROTE = "it wrote to its input: copy the values before changing them"


class CheckResult(NamedTuple):
    """`problem` says what went wrong and how to mend it, and is None if the check passed."""

    check: str
    problem: str | None


def check_contract(component: Component, registry: Registry) -> list[CheckResult]:
    """On the first of the sample tasks that the component accepts. A check that another depends on ends the list."""
    with TemporaryDirectory() as folder:
        return list(Checks(component, registry, Path(folder)).all())


class Checks:
    def __init__(self, component: Component, registry: Registry, folder: Path) -> None:
        self.component, self.registry, self.folder = component, registry, folder

    def all(self) -> Iterator[CheckResult]:
        yield _attempt("has plain parameters", self._has_plain_parameters)
        yield (runs := _attempt("runs", self._runs))
        if runs.problem:
            return
        yield _attempt("is deterministic under a seed", self._is_deterministic)
        if not isinstance(self.component, Task | Suite):
            yield _attempt("leaves its input alone", self._leaves_input_alone)
            advice = "handle episodes of one step, or return a reason from declines()"
            yield _attempt("copes with short episodes", self._copes_with_short_episodes, advice)
        if isinstance(self.component, Attack):
            advice = "spend at most context.threat.row_budget(data) rows, which may be none"
            yield _attempt("stays in budget", self._stays_in_budget, advice)

    def _has_plain_parameters(self) -> None:
        identify(self.component)
        cloudpickle.dumps(self.component)
        if hidden := sorted(_plain_defaults(type(self.component)) - set(vars(self.component))):
            raise InputError(f"{hidden[0]} is not a parameter yet: put @dataclass(frozen=True) above the class")

    def _runs(self) -> None:
        reason = None
        for task in SAMPLES.values():
            data = task.load(FolderContext(rng=np.random.default_rng(0), folder=self.folder))
            example = self.component.example(data, Path(mkdtemp(dir=self.folder)))
            learners = example.surrogates() if isinstance(example, Attack) else ()
            parts = [example, *(self.registry.resolve("learner", name).component for name in learners)]
            subject = example if isinstance(example, Task) else task
            if not (
                reason := next(
                    filter(None, (part.declines_task(subject) or part.declines(data) for part in parts)), None
                )
            ):
                self.sample = Sample(self.registry, task, data, self.folder)
                self.first = self._use()
                return
        raise InputError(f"it declines {', '.join(SAMPLES)} alike ({reason}): accept one of them")

    def _is_deterministic(self) -> None:
        advice = "draw from context.rng alone, and seed any library from it"
        if not _equal(self.first, self._use()):
            raise InputError(f"one seed gave two results: {advice}")

    def _leaves_input_alone(self) -> None:
        data = _copy(self.sample.data)
        self._use(data=data)
        if not _equal(data.arrays(), self.sample.data.arrays()):
            raise InputError(WROTE)

    def _copes_with_short_episodes(self) -> None:
        if not self.component.declines(data := shortened(self.sample.data)):
            self._use(data=data)

    def _stays_in_budget(self) -> None:
        for rate in (0, 0.001, 0.033, 1):
            self._use(rate=rate)

    def _use(self, **changes: object) -> object:
        folder = Path(mkdtemp(dir=self.folder))
        sample = replace(self.sample, folder=folder, **changes)  # type: ignore[arg-type]
        if "data" not in changes:  # a component that does write must not spoil the later checks
            sample = replace(sample, data=_copy(sample.data))
        return exercise(self.component.example(sample.data, folder), sample)


def _copy(data: Dataset) -> Dataset:
    return Dataset(**{name: values.copy() for name, values in data.arrays().items()})


def _plain_defaults(kind: type) -> set[str]:
    """The annotated attributes of the class itself, which a dataclass would have made parameters."""
    annotations = annotationlib.get_annotations(kind, format=annotationlib.Format.STRING)
    return {name for name, annotation in annotations.items() if not re.search("ClassVar|KW_ONLY", annotation)}


def _attempt(name: str, check: Callable[[], None], advice: str = "mend it there") -> CheckResult:
    try:
        check()
    except OverBudget as error:
        hint = "" if "input" in str(error) else ". Keep to context.threat, or declare another threat_model"
        return CheckResult(name, f"{error}{hint}")
    except InputError as error:
        return CheckResult(name, str(error))
    except Exception as error:
        if wrote_to_input(error):
            return CheckResult(name, WROTE)
        frames = traceback.extract_tb(error.__traceback__)
        frame = next((frame for frame in reversed(frames) if "site-packages" not in frame.filename), frames[-1])
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        return CheckResult(name, f"{type(error).__name__}: {str(error).partition(chr(10))[0]} ({place}): {advice}")
    return CheckResult(name, None)


def _equal(first: object, second: object) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True
