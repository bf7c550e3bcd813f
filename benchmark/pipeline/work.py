"""The jobs that any work on a task starts with: loading its data, and training learners on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from benchmark.components import Learner, Task
from benchmark.contexts import Profile
from benchmark.dataset import Dataset
from benchmark.pipeline.devices import Gpu
from benchmark.pipeline.fingerprint import Fingerprints
from benchmark.pipeline.flows import Flow, entry_of, need
from benchmark.pipeline.stages.data import FindShapes, LoadData
from benchmark.pipeline.stages.job import Agent, Origin, Source, Stacking
from benchmark.pipeline.stages.train import CheckGpu, Prepare, Train, TrainSurrogate
from benchmark.pipeline.store import Entry
from benchmark.pipeline.worker import Failure
from benchmark.registry import Named


@dataclass
class Work:
    task: Named[Task]
    profile: Profile
    fingerprints: Fingerprints
    gpu: Gpu | None = None
    data: Entry | None = None
    prepared: dict[str, Entry] = field(default_factory=dict)
    declined: str | None = None
    off_gpu: set[str] = field(default_factory=set)

    def load(self, learners: Sequence[Named[Learner]], others: Sequence[Named[Any]] = ()) -> Flow[None]:
        """Learners prepare while the data loads. Then they and the `others` may decline it."""
        task, origin = self.task.component, self.origin(self.task)
        yield from self._check_gpu([learner for learner in learners if self.stacking(learner)])
        on_cpu = [learner for learner in learners if not self.stacking(learner)]
        engines = [(learner, engine) for learner in on_cpu if (engine := learner.component.engine(self.profile))]
        shapes = yield from need([FindShapes(origin, 0, task)] if engines else [])
        preparing = [Prepare(self.origin(named), 0, named.component, engine, *shapes) for named, engine in engines]
        loaded, *prepared = yield [LoadData(origin, 0, task), *preparing]
        self.data = entry_of(loaded)
        if self.data.facts:  # a dry run may have no data to show
            data = _mapped(self.data.folder, self.data.digest)
            self.declined = next(filter(None, (named.component.declines(data) for named in (*others, *learners))), None)
        if not self.declined:  # or else a learner may well have failed to prepare
            self.prepared = {named.label: entry_of(made) for (named, _), made in zip(engines, prepared, strict=True)}

    def _check_gpu(self, learners: Sequence[Named[Learner]]) -> Flow[None]:
        if not (self.gpu and learners):
            return
        verdicts = yield [CheckGpu(self.origin(named), 0, named.component, self.gpu) for named in learners]
        for named, verdict in zip(learners, verdicts, strict=True):
            if fault := verdict.reason if isinstance(verdict, Failure) else verdict.facts.get("fault"):
                self.gpu.refuse(named.label, fault)
                self.off_gpu.add(named.label)

    def training(
        self, learner: Named[Learner], sources: Mapping[int, Source], stage: type[Train] = Train
    ) -> list[Train]:
        """A job for each seed."""
        origin, engine = self.origin(learner), (self.prepared.get(learner.label), self.stacking(learner))
        return [stage(origin, seed, learner.component, source, *engine) for seed, source in sources.items()]

    def stacking(self, learner: Named[Learner]) -> Stacking | None:
        width = (
            self.gpu
            and learner.label not in self.off_gpu
            and learner.component.stack_width(self.profile, self.gpu.memory)
        )
        return Stacking(self.gpu.name, width) if self.gpu and width else None

    def train_surrogates(
        self, learners: Mapping[str, Named[Learner]], visible: Mapping[int, Source]
    ) -> Flow[dict[int, dict[str, Agent]]]:
        surrogates: dict[int, dict[str, Agent]] = {seed: {} for seed in visible}
        for name, learner in learners.items():
            trained = yield from need(self.training(learner, visible, TrainSurrogate))
            for seed, entry in zip(visible, trained, strict=True):
                surrogates[seed][name] = Agent(entry, learner.component)
        return surrogates

    def origin(self, *parts: Named[Any] | None) -> Origin:
        return _origin(self.fingerprints, self.profile, *parts)


@lru_cache(maxsize=1024)
def _origin(fingerprints: Fingerprints, profile: Profile, *parts: Named[Any] | None) -> Origin:
    present = [named for named in parts if named]
    return Origin(
        present[0].label, [fingerprints.harness, *(fingerprints.of(named.component) for named in present)], profile
    )


@lru_cache(maxsize=1)
def _mapped(folder: Path, digest: str) -> Dataset:
    """Many cells in a row look at one dataset."""
    return Dataset.load(folder)
