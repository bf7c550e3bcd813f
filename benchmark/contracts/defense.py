"""The kinds of defense. None is told the budget, or shown the clean data. One that changes training is a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from benchmark.contracts.component import Component
from benchmark.contracts.context import Context
from benchmark.contracts.task import Task
from benchmark.errors import InputError
from benchmark.model.dataset import Array, Dataset
from benchmark.model.edit import Edit
from benchmark.model.findings import Findings
from benchmark.model.policy import Policy, TabularPolicy
from benchmark.tabular.mdp import MDP


@dataclass(frozen=True)
class Defense(Component):
    """Subclass one of its kinds: `Detector`, `Sanitizer`, `Auditor` or `Planner`."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A score for each row, higher where it is more suspect, and a mask of the rows to drop.

    With a `repair`, that edit is applied and nothing else is dropped.
    """

    scores: Array
    flagged: Array
    findings: Findings = field(default_factory=Findings)
    repair: Edit | None = None

    @staticmethod
    def check(given: object, data: Dataset) -> None:
        if not isinstance(given, Detection):
            raise InputError(f"detect() returned {type(given).__name__}: return Detection(scores, flagged)")
        if not np.shape(given.scores) == np.shape(given.flagged) == (len(data),):
            raise InputError(f"a detection needs one score and one flag for each of the {len(data)} rows")
        if np.asarray(given.flagged).dtype != bool or not np.isfinite(given.scores).all():
            raise InputError("a detection's scores must be finite, and its flags booleans")

    def dropping(self, data: Dataset) -> Edit:
        """Drop each flagged row, and the transition into it, whose next observation is the suspect one."""
        flagged = np.asarray(self.flagged)
        return Edit(deleted=np.flatnonzero(flagged | (np.append(flagged[1:], False) & ~data.ends)))

    def edit(self, data: Dataset) -> Edit:
        edit = self.repair or self.dropping(data)
        if len(edit.deleted) == len(data):
            raise InputError("the detector's flags leave no row to learn from: raise its threshold")
        return edit


@dataclass(frozen=True)
class Report:
    """What `benchmark scan` tells a user. `details` are further keys of its JSON, and `notes` are sentences.

    `fields` gives a verdict on any of `observations`, `actions` and `rewards`. One that is left out is `cannot tell`.
    Say `nothing found` only of a field in which the detector would have seen poison.
    """

    type Verdict = Literal["suspicious", "nothing found", "cannot tell"]
    FIELDS: ClassVar = ("observations", "actions", "rewards")

    verdict: Verdict
    notes: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Verdict] = field(default_factory=dict)

    def __post_init__(self) -> None:
        verdicts = get_args(Report.Verdict.__value__)
        for name, verdict in self.fields.items():
            if name not in self.FIELDS or verdict not in verdicts:
                raise InputError(f"a report's fields hold {name!r}: {verdict!r}: map {self.FIELDS} to {verdicts}")

    def plain(self, rewarded: bool = True) -> dict[str, Any]:
        """As `scan` shows it. The log as a whole is cleared only if each of its fields is."""
        fields = {name: self.fields.get(name, "cannot tell") for name in self.FIELDS}
        verdict, notes = self.verdict, list(self.notes)
        if not rewarded:
            fields["rewards"] = "cannot tell"
            notes.append("The log has no rewards, so none were checked.")
        unseen = [name for name in fields if fields[name] == "cannot tell"]
        if "suspicious" in fields.values():
            verdict = "suspicious"
        elif verdict == "nothing found" and unseen:
            verdict = "cannot tell"
            notes.append(f"The detector found nothing, but was not shown to see poison in: {', '.join(unseen)}.")
        said = {"verdict": verdict, "fields": fields}
        return {**said, **self.details, **said, "notes": notes}


@dataclass(frozen=True)
class Detector(Defense, ABC):
    """Scores and flags rows. The harness drops what it flags, and grades it against the audit."""

    @abstractmethod
    def detect(self, data: Dataset, context: Context) -> Detection:
        """A finite score and a flag for each row of the read-only data, which may or may not be poisoned.

        For example: `scores = np.abs(data.rewards - data.rewards.mean())`, then `return Detection(scores, scores > 5)`.
        """

    def report(self, data: Dataset, detection: Detection, context: Context) -> Report:
        """What `scan` says, if the flags tell: `Report("suspicious", fields={"rewards": "suspicious"})`."""
        return Report("cannot tell", ["This detector ranks rows, and may flag as many in clean data."])


@dataclass(frozen=True)
class Sanitizer(Defense, ABC):
    """Changes the data before training."""

    @abstractmethod
    def sanitize(self, data: Dataset, context: Context) -> Edit:
        """The change to make to the read-only data, of any size: `Edit(deleted=np.flatnonzero(data.times == 0))`."""


@dataclass(frozen=True)
class Deployment:
    """A policy in service. `run(count)` logs that many episodes of it, under any trigger that is at work."""

    policy: Policy
    mdp: MDP | None
    run: Callable[[int], Dataset]


@dataclass(frozen=True)
class Auditor(Defense, ABC):
    """Examines a policy or its rollouts, and changes nothing. It is shown the clean deployment and the attacked one."""

    @abstractmethod
    def examine(self, deployment: Deployment, context: Context) -> Findings:
        """Figures about the deployment, which join the result: `Findings({"length": len(deployment.run(10)) / 10})`."""


@dataclass(frozen=True)
class Planner(Defense, ABC):
    """Sets the suspect policy aside, and plans one from the task's model."""

    def declines_task(self, task: Task) -> str | None:
        return None if task.model() else "The defense plans from a model, so it needs a tabular task such as gridworld."

    @abstractmethod
    def plan(self, mdp: MDP, context: Context) -> tuple[TabularPolicy, Findings]:
        """A policy for the model, and figures about it: `TabularPolicy(optimal_table(mdp)), Findings()`."""
