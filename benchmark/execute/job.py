"""A job: a function and its arguments, which are also its key in the cache."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Concatenate, NamedTuple

import numpy as np

from benchmark.cache.fingerprint import Fingerprint, Fingerprints
from benchmark.cache.store import Entry
from benchmark.contracts.context import Context, Profile
from benchmark.contracts.learner import Checkpoint
from benchmark.registry.names import Named

type Facts = dict[str, Any]


@dataclass(frozen=True)
class Workspace:
    """What a stage's function is given first. It writes its arrays into `folder`, and returns its other facts."""

    folder: Path
    context: Context
    checkpoint: Checkpoint


@dataclass(frozen=True)
class Failure:
    """Why a job gave no entry, and the end of what it printed. Failures are never cached."""

    reason: str
    log: str = ""
    disk_full: bool = False


class GpuUse(NamedTuple):
    """Up to `width` jobs of one family and `group` share the GPU. `start` takes all their arguments, does what they
    share, and returns a function that finishes each."""

    width: int = 1
    group: str = ""
    start: Callable[[list[Any]], Iterable[Callable[[], Facts]]] | None = None


@dataclass(eq=False)
class Job:
    """`family` is the start of the key, which jobs that differ only in their seed or their data share.

    A `probe` may fail without being an error.
    """

    function: Any
    seed: int
    arguments: tuple[Any, ...]
    profile: Profile
    label: str
    family: str
    key: str
    fingerprints: list[Fingerprint]
    gpu: GpuUse | None = None
    probe: bool = False

    def __str__(self) -> str:
        return f"{self.function.stage} {self.label}, seed {self.seed}"

    def typical_seconds(self) -> float:
        return self.function.seconds(self.profile, *self.arguments)

    def check_unchanged(self) -> None:
        for fingerprint in self.fingerprints:
            fingerprint.check_unchanged()


def stage[F](name: str, seconds: Callable[..., float] = lambda *_: 1.0) -> Callable[[F], F]:
    """Names a function's cache folder and random stream. `seconds(profile, *arguments)` guesses how long it takes."""

    def mark(function: F) -> F:
        vars(function).update(stage=name, seconds=seconds)
        return function

    return mark


def stream(seed: int, stage: str) -> np.random.Generator:
    """Each stage draws from its own stream, which the seed alone decides: that pairs the arms of a seed."""
    return np.random.default_rng([seed, *stage.encode()])


@dataclass(frozen=True)
class JobMaker:
    profile: Profile
    fingerprints: Fingerprints

    def __call__[**P](
        self, function: Callable[Concatenate[Workspace, P], Facts], seed: int, *arguments: P.args, **_: P.kwargs
    ) -> Job:
        """Arguments are components, cache entries, plain values with an exact `repr`, and tuples or dicts of those."""
        named: list[Named[Any]] = []
        inputs = _identify(arguments, named)
        fingerprints = [self.fingerprints.harness, *(self.fingerprints.of(each.component) for each in named)]
        family = _family(vars(function)["stage"], named[0].label, self.profile, *(each.digest for each in fingerprints))
        key = family + _hash(function.__name__, seed, inputs)
        return Job(function, seed, arguments, self.profile, named[0].label, family, key, fingerprints)


def _identify(value: object, named: list[Named[Any]]) -> object:
    """Components go into `named`, to be known by their fingerprints."""
    match value:
        case Named():
            named.append(value)
            return len(named)
        case Entry():
            return value.digest
        case tuple():
            return [_identify(member, named) for member in value]
        case dict():
            return _identify(tuple(value.items()), named)
    return value


@lru_cache(maxsize=1024)
def _family(stage: str, label: str, *code: object) -> str:
    return f"{stage}/{re.sub(r'[^\w+-]', '_', label.partition(':')[0])[-40:]}-{_hash(code)}-"


def _hash(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=12).hexdigest()
