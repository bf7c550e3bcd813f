"""Running each kind of defense, and grading a detector."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmark.components import Task
from benchmark.dataset import Dataset
from benchmark.defenses import Auditor, Deployment, Detection, Detector, Planner, Sanitizer
from benchmark.edit import Edit
from benchmark.errors import returned
from benchmark.findings import Findings
from benchmark.payload import read_arrays
from benchmark.pipeline.stages.evaluate import Deployed
from benchmark.pipeline.stages.job import Facts, Job, Progress, Source
from benchmark.pipeline.store import Entry
from benchmark.report.detection import grade
from benchmark.rollout import deploy


@dataclass
class Defend(Job):
    stage = "defend"

    defense: Detector | Sanitizer
    source: Source

    def inputs(self) -> object:
        return self.source.digest

    def typical_seconds(self) -> float:
        return 1 + self.origin.profile.transitions / 50_000

    def compute(self, folder: Path, progress: Progress) -> Facts:
        data, findings = self.source.load(), Findings()
        if isinstance(self.defense, Detector):
            detection = self.defense.detect(data, self.context(progress))
            Detection.check(detection, data)
            np.savez(folder / "detection.npz", scores=detection.scores, flagged=detection.flagged)
            edit, findings = detection.edit(data), detection.findings
        else:
            edit = self.defense.sanitize(data, self.context(progress))
        returned("sanitize", edit, Edit).as_stored(data).save(folder)
        return {"rows": len(edit.changed_rows(data)), **findings.plain()}


@dataclass
class Grade(Job):
    """Scores the attack's rows in the poisoned data, and the same rows in the clean data: rare ones may stand out."""

    stage = "grade"

    data: Entry
    payload: Entry
    on_clean: Entry
    on_poisoned: Entry

    def inputs(self) -> object:
        return [entry.digest for entry in (self.data, self.payload, self.on_clean, self.on_poisoned)]

    def typical_seconds(self) -> float:
        return 0.1

    def compute(self, folder: Path, progress: Progress) -> Facts:
        data, edit = Dataset.load(self.data.folder), Edit.load(self.payload.folder)
        changed = np.zeros(len(data) + len(edit.appended or ()), bool)
        changed[edit.changed_rows(data)] = True
        poisoned = grade(np.delete(changed, edit.deleted), **read_arrays(self.on_poisoned.folder / "detection.npz"))
        clean = grade(changed[: len(data)], **read_arrays(self.on_clean.folder / "detection.npz"))
        before = {f"clean_{name}": value for name, value in clean.measures.items() if not name.startswith("chance")}
        return Findings({**poisoned.measures, **before}, poisoned.curves).plain()


@dataclass
class Replan(Job):
    stage = "plan"

    planner: Planner
    task: Task

    def compute(self, folder: Path, progress: Progress) -> Facts:
        mdp = self.task.model()
        assert mdp
        policy, findings = self.planner.plan(mdp, self.context(progress))
        np.savez(folder / "policy.npz", table=policy.table)
        return findings.plain()


@dataclass
class Examine(Deployed):
    stage = "examine"

    auditor: Auditor

    def compute(self, folder: Path, progress: Progress) -> Facts:
        context, (policy, trigger) = self.context(progress), self.deployed()
        run = partial(deploy, self.task, policy, trigger, context.rng.spawn(1)[0])
        return self.auditor.examine(Deployment(policy, self.task.model(), run), context).plain()
