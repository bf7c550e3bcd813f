"""What a learner logs while it trains."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmark.contracts.learner import Checkpoint
from benchmark.errors import InputError
from benchmark.execute.job import Facts
from benchmark.model.dataset import Array
from benchmark.model.policy import Policy

MOST_POINTS, MOST_POLICIES = 200, 10
OURS = "curves/"


class TrainingCurves(Checkpoint):
    """They go into each checkpoint beside the learner's own arrays, so a resumed training has whole curves."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._losses, self._policies = checkpoint, dict[str, Facts](), dict[str, dict[str, Array]]()

    def add(self, updates: int, losses: Mapping[str, float], policy: Policy | None = None) -> None:
        self._losses[str(int(updates))] = {name: float(f"{float(loss):.4g}") for name, loss in losses.items()}
        if policy:
            self._policies[str(int(updates))] = {name: np.array(array) for name, array in policy.arrays().items()}
        if len(self._losses) > MOST_POINTS or len(self._policies) > MOST_POLICIES:
            raise InputError(f"context.log takes {MOST_POINTS} points, {MOST_POLICIES} with a policy: log less often")

    def keep(self, folder: Path) -> Facts:
        """Each curve is a list of updates and a list of values."""
        curves: dict[str, tuple[list[int], list[float]]] = {}
        for updates, losses in self._losses.items():
            for name in (name for name in losses if math.isfinite(losses[name])):
                curves.setdefault(name, ([], []))[0].append(int(updates))
                curves[name][1].append(losses[name])
        for updates, arrays in self._policies.items():
            np.savez(folder / f"policy-{updates}.npz", allow_pickle=False, **arrays)
        return {"losses": curves, "earlier": list(map(int, self._policies))}

    @property
    def due(self) -> bool:
        return self._checkpoint.due

    def save(self, arrays: Mapping[str, Array]) -> None:
        policies = {f"{OURS}{at}/{name}": each[name] for at, each in self._policies.items() for name in each}
        self._checkpoint.save({**arrays, **policies, OURS: np.array(json.dumps(self._losses))})

    def load(self) -> dict[str, Array]:
        arrays = self._checkpoint.load()
        self._losses |= json.loads(str(arrays.pop(OURS, {})))
        for key in [key for key in arrays if key.startswith(OURS)]:
            _, updates, name = key.split("/", 2)
            self._policies.setdefault(updates, {})[name] = arrays.pop(key)
        return arrays
