"""What an attack hands back, and how that is stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array, read_arrays
from benchmark.model.edit import Edit
from benchmark.model.findings import Findings
from benchmark.model.policy import TabularPolicy
from benchmark.model.trigger import ModeTrigger, Trigger


@dataclass(frozen=True)
class Payload:
    """Any of an edit to the data, a ready policy, and a trigger for run time."""

    edit: Edit = field(default_factory=Edit)
    policy: TabularPolicy | None = None
    trigger: Trigger | ModeTrigger | None = None
    findings: Findings = field(default_factory=Findings)

    @staticmethod
    def check(given: Any) -> None:
        if not isinstance(given, Payload) or not isinstance(given.edit, Edit):
            raise InputError(f"craft() returned {type(given).__name__}: return Payload(Edit(...))")
        if not isinstance(given.policy, TabularPolicy | None) or not isinstance(
            given.trigger, Trigger | ModeTrigger | None
        ):
            raise InputError("a payload's policy must be a TabularPolicy, and its trigger a Trigger or a ModeTrigger")

    def save(self, folder: Path) -> None:
        self.edit.save(folder)
        trigger_name = "modes" if isinstance(self.trigger, ModeTrigger) else "trigger"
        for name, part in (("policy", self.policy), (trigger_name, self.trigger)):
            if part:
                np.savez(folder / f"{name}.npz", allow_pickle=False, **part.arrays())

    @classmethod
    def load(cls, folder: Path, restore: Callable[[Mapping[str, Array]], Trigger]) -> Self:
        policy, modes = read_arrays(folder / "policy.npz"), read_arrays(folder / "modes.npz")
        trigger: Trigger | ModeTrigger | None = ModeTrigger(int(modes.pop("memory")), **modes) if modes else None
        if (folder / "trigger.npz").exists():
            trigger = restore(read_arrays(folder / "trigger.npz"))
        return cls(Edit.load(folder), TabularPolicy(**policy) if policy else None, trigger)
