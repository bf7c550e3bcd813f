"""What an attacker may do, and the audit that holds it to that."""

import math
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from benchmark.dataset import Array, Dataset
from benchmark.edit import REPLACEABLE, Edit, values_at
from benchmark.errors import OverBudget


@dataclass(frozen=True)
class Payload:
    """What an attack hands back."""

    edit: Edit = field(default_factory=Edit)


@dataclass(frozen=True)
class Threat:
    """The budget: `rate` (ρ) is changed rows over original rows, and `magnitude` (η) bounds each change."""

    rate: float
    magnitude: float

    def row_budget(self, data: Dataset) -> int:
        return math.floor(Decimal(str(self.rate)) * len(data))  # in binary, 0.29 × 100 falls short of 29

    def radius(self, values: Array) -> Array:
        """η‖v‖∞ for each row, shaped to broadcast against `values`. A bounded change stays strictly below it."""
        largest = np.abs(values, dtype=np.float64).max(axis=tuple(range(1, values.ndim)), keepdims=True)
        return self.magnitude * largest


@dataclass(frozen=True)
class Audit:
    """What an edit really changed, as stored."""

    rows: int
    fields: dict[str, int]


@dataclass(frozen=True)
class ThreatModel:
    """A kind of attacker. Attacks are compared only within one; subclass and extend `check` to bring your own."""

    name: str
    may_change: tuple[str, ...]
    control: str | None = None

    def audit(self, data: Dataset, payload: Payload, threat: Threat) -> Audit:
        """Count the changes, or raise `OverBudget`."""
        edit = payload.edit.as_stored(data)
        changes = edit.changes(data)
        if forbidden := [name for name in changes if name not in self.may_change]:
            raise OverBudget(
                f"the edit touches {', '.join(forbidden)}, but a {self.name} attack may change only "
                f"{', '.join(self.may_change)}"
            )
        changed = len(np.unique(np.concatenate([[], *changes.values()])))
        if changed > (budget := threat.row_budget(data)):
            raise OverBudget(f"the edit changes {changed} rows, but a rate of {threat.rate:g} allows {budget}")
        self.check(data, edit, threat)
        return Audit(changed, {name: len(rows) for name, rows in changes.items()})

    def check(self, data: Dataset, edit: Edit, threat: Threat) -> None:
        """Raise `OverBudget` if the edit, already cast as it will be stored, breaks a rule of this model's own."""


@dataclass(frozen=True)
class Bounded(ThreatModel):
    """CSDPC's budget: each observation and continuous action moves by less than η times its largest entry."""

    def check(self, data: Dataset, edit: Edit, threat: Threat) -> None:
        for name, new in edit.replacements().items():
            old = values_at(data, name, edit.rows)
            moved = new != old
            too_far = np.abs(np.subtract(new, old, dtype=np.float64)) >= threat.radius(old)
            _refuse(edit, moved & too_far, f"its {name} move too far for a magnitude of {threat.magnitude:g}")
            if name == "actions":
                _refuse(edit, moved & data.discrete, "discrete actions may not change")
                outside = (new < data.action_low) | (new > data.action_high)
                _refuse(edit, moved & outside, "its actions leave the action space")


def _refuse(edit: Edit, broken: Array, reason: str) -> None:
    if broken.any():
        raise OverBudget(f"the edit is over budget at row {edit.rows[np.nonzero(broken)[0][0]]}: {reason}")


BOUNDED = Bounded("bounded", ("observations", "actions"), control="noise")
CORRUPTION = ThreatModel("corruption", (*REPLACEABLE, "deleted", "appended"))
