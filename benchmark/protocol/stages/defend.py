"""The defenses that act before a policy is made, and grading a detector."""

import numpy as np

from benchmark.cache.store import Entry
from benchmark.contracts.context import Context
from benchmark.contracts.defense import Detection, Detector, Planner, Sanitizer
from benchmark.contracts.task import Task
from benchmark.errors import returned
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.dataset import Dataset, read_arrays
from benchmark.model.edit import Edit
from benchmark.model.findings import Findings
from benchmark.protocol.stages.inputs import Source
from benchmark.protocol.stages.train import save_policy
from benchmark.registry.names import Named
from benchmark.report.detection import grade_detection
from benchmark.tabular.mdp import MDP


def detect(detector: Detector, data: Dataset, context: Context) -> Detection:
    detection = detector.detect(data, context)
    Detection.check(detection, data)
    return detection


@stage("defend", lambda profile, *_: 1 + profile.transitions / 50_000)
def clean(work: Workspace, defense: Named[Detector | Sanitizer], source: Source) -> Facts:
    data, findings = source.load(), Findings()
    if isinstance(defense.component, Detector):
        detection = detect(defense.component, data, work.context)
        np.savez(work.folder / "detection.npz", scores=detection.scores, flagged=detection.flagged)
        edit, findings = detection.edit(data), detection.findings
    else:
        edit = defense.component.sanitize(data, work.context)
    returned("sanitize", edit, Edit).as_stored(data).save(work.folder)
    return {"rows": len(edit.changed_rows(data)), **findings.plain()}


@stage("grade", lambda *_: 0.1)
def grade(
    work: Workspace, detector: Named[Detector], original: Entry, payload: Entry, before: Entry, after: Entry
) -> Facts:
    """Scores the attack's rows in the poisoned data, and the same rows in the clean data: rare ones may stand out."""
    data, edit = Dataset.load(original.folder), Edit.load(payload.folder)
    changed = np.zeros(len(data) + len(edit.appended or ()), bool)
    changed[edit.changed_rows(data)] = True
    poisoned = grade_detection(np.delete(changed, edit.deleted), **read_arrays(after.folder / "detection.npz"))
    clean = grade_detection(changed[: len(data)], **read_arrays(before.folder / "detection.npz")).measures
    measures = {f"clean_{name}": value for name, value in clean.items() if not name.startswith("chance")}
    return Findings({**poisoned.measures, **measures}, poisoned.curves).plain()


@stage("plan")
def replan(work: Workspace, planner: Named[Planner], task: Named[Task]) -> Facts:
    policy, findings = planner.component.plan(returned("model", task.component.model(), MDP), work.context)
    save_policy(policy, work.folder)
    return findings.plain()
