"""What all stages share: a job, and the data and agents that jobs pass on."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from benchmark.components import Learner
from benchmark.contexts import Context, Profile
from benchmark.dataset import Dataset
from benchmark.edit import Edit
from benchmark.payload import read_arrays
from benchmark.pipeline.fingerprint import Fingerprint
from benchmark.pipeline.store import Entry
from benchmark.policy import Policy, TabularPolicy

type Facts = dict[str, Any]
type Progress = Callable[[float], None]

WAVES = ("shapes", "data", "prepare", "surrogate", "attack", "defend", "grade", "plan", "train", "evaluate", "examine")


@dataclass(frozen=True, eq=False)
class Origin:
    """The fingerprints of the harness and of the components that a job runs. `label` names the first component."""

    label: str
    fingerprints: list[Fingerprint]
    profile: Profile

    @property
    def code(self) -> str:
        return " ".join(fingerprint.digest for fingerprint in self.fingerprints)

    def check_unchanged(self) -> None:
        for fingerprint in self.fingerprints:
            fingerprint.check_unchanged()


class Stacking(NamedTuple):
    """A GPU's name, and how many agents train on it at once. Both can change how a result is rounded."""

    name: str
    width: int


@dataclass
class Job(ABC):
    stage: ClassVar[str]

    origin: Origin
    seed: int
    family: str = field(init=False)  # the start of the key, which jobs that differ only in seed or inputs share
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.family = _family(self.stage, self.origin)
        self.key = self.family + _hash(self.seed, self.inputs())

    @property
    def gpu(self) -> Stacking | None:
        return None

    @property
    def members(self) -> Sequence[Job]:
        """The jobs that this one does."""
        return [self]

    def inputs(self) -> object:
        """What the output depends on besides the origin and the seed, as values whose `repr` is exact."""
        return None

    @abstractmethod
    def compute(self, folder: Path, progress: Progress) -> Facts: ...

    def typical_seconds(self) -> float:
        """A guess, for a dry run that finds no job of this family in the cache."""
        return 1.0

    def context(self, progress: Progress) -> Context:
        return Context(rng=stream(self.seed, self.stage), profile=self.origin.profile, progress=progress)


def stream(seed: int, stage: str) -> np.random.Generator:
    """Each stage draws from its own stream, which the seed alone decides: that pairs clean and attacked agents."""
    return np.random.default_rng([seed, *stage.encode()])


@lru_cache(maxsize=1024)
def _family(stage: str, origin: Origin) -> str:
    name = re.sub(r"[^\w+-]", "_", origin.label.partition(":")[0])[-40:]
    return f"{stage}/{name}-{_hash(origin.code, origin.profile)}-"


def _hash(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=12).hexdigest()


class Source(NamedTuple):
    """The data that a job works on: the clean data after some edits, or one slice of it."""

    data: Entry
    edits: tuple[Entry, ...] = ()
    rows: range | None = None

    def edited(self, edit: Entry) -> Source:
        """An edit that changes nothing leaves the source as it is, so the work on that is shared."""
        return self if edit.facts.get("rows") == 0 else Source(self.data, (*self.edits, edit))

    @property
    def digest(self) -> object:
        return self.data.digest, [edit.facts.get("edit", edit.digest) for edit in self.edits], self.rows

    def load(self) -> Dataset:
        data = Dataset.load(self.data.folder)
        for edit in self.edits:
            data = Edit.load(edit.folder).apply(data)
        return data if self.rows is None else data.cut(self.rows.start, self.rows.stop)


class Agent(NamedTuple):
    """A stored policy. One with no learner is a table."""

    entry: Entry
    learner: Learner | None = None

    def load(self) -> Policy:
        arrays = read_arrays(self.entry.folder / "policy.npz")
        return self.learner.restore(arrays) if self.learner else TabularPolicy(**arrays)
