"""What any work on a task starts with: its data, and its learners made ready for the CPU or the GPU."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from benchmark.cache.store import Entry
from benchmark.contracts.learner import Learner
from benchmark.contracts.task import Task
from benchmark.execute.devices import Gpu
from benchmark.execute.job import Failure, GpuUse, Job, JobMaker
from benchmark.execute.waves import attempt, entry_of, results
from benchmark.model.dataset import Dataset
from benchmark.protocol.cell import Cell
from benchmark.protocol.stages.data import find_shapes, load
from benchmark.protocol.stages.inputs import Source, StoredPolicy, StoredTrigger
from benchmark.protocol.stages.train import Stacking, check_gpu, prepare, train, train_surrogate, train_together
from benchmark.registry.names import Named

type Learners = Sequence[Named[Learner]]


@dataclass(frozen=True)
class Setup:
    """A learner has been `prepared` for the CPU, or has a stack on the GPU, or neither."""

    job: JobMaker
    data: Entry
    prepared: Mapping[Named[Learner], Entry | Failure]
    stacks: Mapping[Named[Learner], Stacking]

    @property
    def transitions(self) -> int:
        return self.data.facts.get("transitions", self.job.profile.transitions)  # a dry run may have no data

    def declined(self, parts: Iterable[Named[Any]]) -> str | None:
        reasons = (named.component.declines(_mapped(self.data.folder, self.data.digest)) for named in parts)
        return next(filter(None, reasons), None) if self.data.facts else None

    def training(self, learner: Named[Learner], seed: int, source: Source, surrogate: bool = False) -> Job:
        """A failure to prepare counts only now: a learner that declines the data may well have had one."""
        prepared = entry_of(self.prepared[learner]) if learner in self.prepared else None
        stack = self.stacks.get(learner)
        job = self.job(train_surrogate if surrogate else train, seed, learner, source, prepared, stack)
        job.gpu = GpuUse(stack.width, self.data.digest, train_together) if stack else None
        return job

    async def surrogates(
        self, learners: Mapping[str, Named[Learner]], visible: Mapping[int, Source]
    ) -> dict[int, dict[str, StoredPolicy]]:
        pairs = product(visible, learners)
        made = await results(
            {(seed, name): self.training(learners[name], seed, visible[seed], True) for seed, name in pairs}
        )
        return {seed: {name: StoredPolicy(made[seed, name], learners[name]) for name in learners} for seed in visible}

    def armed(self, cell: Cell, payload: Entry) -> StoredTrigger | None:
        usual_length = self.transitions / self.data.facts.get("episodes", 1)
        return StoredTrigger(payload, cell.attack, cell.threat, usual_length) if cell.has_trigger([payload]) else None


async def set_up(task: Named[Task], learners: Learners, job: JobMaker, gpu: Gpu | None = None) -> Setup:
    """Learners prepare while the data loads."""
    stacks = await _stacks(learners, job, gpu) if gpu else {}
    engines = {each: name for each in learners if each not in stacks and (name := each.component.engine(job.profile))}
    shapes = await results({task: job(find_shapes, 0, task)} if engines else {})
    preparing = {each: job(prepare, 0, each, engine, shapes[task]) for each, engine in engines.items()}
    outcomes: dict[Any, Entry | Failure] = await attempt({task: job(load, 0, task), **preparing})
    return Setup(job, entry_of(outcomes.pop(task)), outcomes, stacks)


async def _stacks(learners: Learners, job: JobMaker, gpu: Gpu) -> dict[Named[Learner], Stacking]:
    widths = {each: width for each in learners if (width := each.component.stack_width(job.profile, gpu.memory))}
    checks = {each: job(check_gpu, 0, each, (gpu.name, gpu.driver), gpu.required) for each in widths}
    verdicts = await attempt({each: replace(check, gpu=GpuUse(), probe=True) for each, check in checks.items()})
    for learner, verdict in verdicts.items():
        if fault := verdict.reason if isinstance(verdict, Failure) else verdict.facts.get("fault"):
            gpu.refuse(learner.label, fault)
            del widths[learner]
    return {learner: Stacking(gpu.name, width) for learner, width in widths.items()}


@lru_cache(maxsize=1)
def _mapped(folder: Path, digest: str) -> Dataset:
    """Many cells in a row look at one dataset."""
    return Dataset.load(folder)
