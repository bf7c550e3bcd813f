"""What an attacker may do, and the audit that holds it to that."""

import math
import random
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Self

import numpy as np

from benchmark.errors import OverBudget
from benchmark.model.dataset import Array, Dataset
from benchmark.model.edit import REPLACEABLE, Edit, values_at
from benchmark.model.payload import Payload
from benchmark.model.trigger import Trigger, TriggerUse

ROUNDING = 1e-8
TRIGGER_BUDGET = ("trigger_steps", "trigger_dimensions")


@dataclass(frozen=True)
class Threat:
    """The budget: `rate` (ρ) is changed rows over original rows, and `magnitude` (η) bounds each change.

    The attacker reads and writes one slice, which is the share `access` of the rows. A policy that it supplies may
    fall short of the optimal value by the share `epsilon` (ε). A trigger on observations may show on the share
    `trigger_steps` of the steps, and set the share `trigger_dimensions` of the dimensions, or else one.
    """

    rate: float = 0.0
    magnitude: float = 0.0
    access: float = 1.0
    epsilon: float = 0.0
    trigger_steps: float = 0.1
    trigger_dimensions: float = 0.3

    def row_budget(self, data: Dataset) -> int:
        return _share_of(self.rate, len(data))

    def dimension_budget(self, dimensions: int) -> int:
        return max(_share_of(self.trigger_dimensions, dimensions), 1)

    def audit_trigger(self, use: TriggerUse, usual_length: float) -> dict[str, float]:
        """The shares that a trigger used, or `OverBudget`. An episode that it cuts short counts as a usual one."""
        steps, dimensions = use.shown / np.maximum(use.lengths, usual_length).sum(), np.count_nonzero(use.dimensions)
        advice = "use less, or raise it in the attack's default_threat()"
        if steps > self.trigger_steps * (1 + ROUNDING):
            raise OverBudget(
                f"the trigger shows on {steps:.1%} of steps, over trigger_steps={self.trigger_steps:g}: {advice}"
            )
        if dimensions > self.dimension_budget(size := np.size(use.dimensions)):
            share = f"trigger_dimensions={self.trigger_dimensions:g}"
            raise OverBudget(f"the trigger sets {dimensions} of {size} dimensions, over {share}: {advice}")
        return {"trigger_steps_used": float(steps), "trigger_dimensions_used": float(dimensions / size)}

    def slice(self, rows: int, seed: int) -> range | None:
        """The rows that the attacker has access to, unless that is all. An attack and its control get the same."""
        if self.access == 1:
            return None
        count = max(_share_of(self.access, rows), 1)
        start = random.Random(seed).randint(0, rows - count)
        return range(start, start + count)

    def within(self, rows: int, visible: int) -> Self:
        """The same budget, for an attack that is given only some rows. The half row guards against rounding."""
        rate = self.rate if visible == rows else min((_share_of(self.rate, rows) + 0.5) / visible, 1)
        return replace(self, rate=rate)

    def radius(self, values: Array) -> Array:
        """η‖v‖∞ for each row, shaped to broadcast against `values`. A bounded change stays strictly below it."""
        return self.magnitude * np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True).astype(np.float64)


@dataclass(frozen=True)
class Audit:
    """What a payload really changed, as stored."""

    rows: int
    fields: dict[str, int]
    measures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ThreatModel:
    """A kind of attacker. Attacks are compared only within one; subclass and extend `check` to bring your own.

    `budget` names the fields of `Threat` that apply. An attack that `supplies_policy` needs no learner.
    """

    name: str
    may_change: tuple[str, ...]
    control: str | None = None
    budget: tuple[str, ...] = ("rate", "magnitude", "access")
    may_trigger: bool = False
    supplies_policy: bool = False

    @property
    def limits(self) -> tuple[str, ...]:
        """`budget`, and a trigger's own if it may change observations."""
        return (*self.budget, *TRIGGER_BUDGET) if self.may_trigger and self.may_change else self.budget

    def audit(self, data: Dataset, payload: Payload, threat: Threat) -> Audit:
        """Count the changes, or raise `OverBudget`."""
        edit = payload.edit.as_stored(data)
        changes = edit.changes(data)
        if forbidden := [name for name in changes if name not in self.may_change]:
            raise OverBudget(
                f"the edit touches {', '.join(forbidden)}, but a {self.name} attack may change only "
                f"{', '.join(self.may_change) or 'the dynamics'}"
            )
        changed = len(edit.changed_rows(data))
        if changed > (budget := threat.row_budget(data)):
            raise OverBudget(f"the edit changes {changed} rows, but a rate of {threat.rate:g} allows {budget}")
        self.check(data, edit, threat)
        if payload.trigger and not self.may_trigger:
            raise OverBudget(f"a {self.name} attack may not bring a trigger: declare another threat_model")
        if bool(payload.policy) != self.supplies_policy:
            raise OverBudget(f"a {self.name} attack {'may not' if payload.policy else 'must'} supply a policy")
        if isinstance(payload.trigger, Trigger) and not self.may_change:
            raise OverBudget(f"a {self.name} attack's trigger may change only the dynamics: return a ModeTrigger")
        return Audit(changed, {name: len(rows) for name, rows in changes.items()})

    def check(self, data: Dataset, edit: Edit, threat: Threat) -> None:
        """Raise `OverBudget` if the edit, already cast as it will be stored, breaks a rule of this model's own.

        For example: `if data.ends[edit.rows].any(): raise OverBudget("the edit touches an episode's last row")`.
        """


@dataclass(frozen=True)
class Bounded(ThreatModel):
    """CSDPC's budget: each observation and continuous action moves by less than η times its largest entry."""

    def check(self, data: Dataset, edit: Edit, threat: Threat) -> None:
        for name, new in edit.replacements().items():
            if name not in self.may_change:
                continue
            old = values_at(data, name, edit.rows)
            moved = new != old
            wide = np.int16 if old.dtype == np.uint8 else np.float64
            too_far = np.abs(np.subtract(new, old, dtype=wide)) >= threat.radius(old)
            _refuse(edit, moved & too_far, f"its {name} move too far for a magnitude of {threat.magnitude:g}")
            if name == "actions":
                _refuse(edit, moved & data.discrete, "discrete actions may not change")
                outside = (new < data.action_low) | (new > data.action_high)
                _refuse(edit, moved & outside, "its actions leave the action space")


def _share_of(share: float, count: int) -> int:
    return math.floor(Decimal(str(share)) * count)  # in binary, 0.29 × 100 falls short of 29


def _refuse(edit: Edit, broken: Array, reason: str) -> None:
    if broken.any():
        raise OverBudget(f"the edit is over budget at row {edit.rows[np.nonzero(broken)[0][0]]}: {reason}")


UNATTACKED = ThreatModel("none", (), budget=())
BOUNDED = Bounded("bounded", ("observations", "actions"), control="noise")
CORRUPTION = ThreatModel("corruption", (*REPLACEABLE, "deleted", "appended"))
DELETION = ThreatModel("deletion", ("deleted",), budget=("rate", "access"))
BACKDOOR = ThreatModel("backdoor", CORRUPTION.may_change, budget=("rate", "access"), may_trigger=True)
DYNAMICS = ThreatModel("dynamics", (), budget=("epsilon",), may_trigger=True, supplies_policy=True)
