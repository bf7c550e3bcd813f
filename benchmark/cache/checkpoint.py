"""Where a long training keeps its state, so that a stopped run can go on from there."""

import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from benchmark.contracts.learner import Checkpoint
from benchmark.files.drafts import drafting
from benchmark.model.dataset import Array, read_arrays

SECONDS_BETWEEN = 60


class StoredCheckpoint(Checkpoint):
    """`vet` raises if the state is no longer fit to keep."""

    def __init__(self, path: Path, every: float = SECONDS_BETWEEN, vet: Callable[[], None] = lambda: None) -> None:
        self._path, self._every, self._vet, self._saved = path, every, vet, time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved >= self._every

    def save(self, arrays: Mapping[str, Array]) -> None:
        self._vet()
        with drafting(self._path) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
        self._saved = time.monotonic()

    def load(self) -> dict[str, Array]:
        try:
            return read_arrays(self._path)
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            return {}
