"""What an attack hands back, and how that is stored."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from benchmark.dataset import Array
from benchmark.edit import Edit
from benchmark.errors import InputError
from benchmark.findings import Findings
from benchmark.policy import TabularPolicy
from benchmark.tabular.trigger import ModeTrigger


@dataclass(frozen=True)
class Payload:
    """Any of an edit to the data, a ready policy, and a trigger for run time."""

    edit: Edit = field(default_factory=Edit)
    policy: TabularPolicy | None = None
    trigger: ModeTrigger | None = None
    findings: Findings = field(default_factory=Findings)

    @staticmethod
    def check(given: Any) -> None:
        if not isinstance(given, Payload) or not isinstance(given.edit, Edit):
            raise InputError(f"craft() returned {type(given).__name__}: return Payload(Edit(...))")
        if not isinstance(given.policy, TabularPolicy | None) or not isinstance(given.trigger, ModeTrigger | None):
            raise InputError("a payload's policy must be a TabularPolicy, and its trigger a ModeTrigger")

    def save(self, folder: Path) -> None:
        self.edit.save(folder)
        for name, arrays in (("policy", self.policy), ("trigger", self.trigger)):
            if arrays:
                np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays.arrays())

    @classmethod
    def load(cls, folder: Path) -> Self:
        policy, trigger = read_arrays(folder / "policy.npz"), read_arrays(folder / "trigger.npz")
        return cls(
            Edit.load(folder),
            TabularPolicy(**policy) if policy else None,
            ModeTrigger(int(trigger.pop("memory")), **trigger) if trigger else None,
        )


def read_arrays(path: Path) -> dict[str, Array]:
    if not path.exists():
        return {}
    with np.load(path) as arrays:
        return dict(arrays)
