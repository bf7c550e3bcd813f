"""Where a long training keeps its state, so that a stopped run can go on from there."""

import time
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmark.dataset import Array
from benchmark.drafts import drafting
from benchmark.payload import read_arrays

SECONDS_BETWEEN = 60


class Checkpoint:
    """Save whenever it is `due`. Training that resumes from `load()` must end as it would have without the stop."""

    def __init__(self, path: Path | None = None, every: float = SECONDS_BETWEEN) -> None:
        self._path, self._every, self._saved = path, every, time.monotonic()

    @property
    def due(self) -> bool:
        return self._path is not None and time.monotonic() - self._saved >= self._every

    def save(self, arrays: Mapping[str, Array]) -> None:
        if self._path is None:
            return
        with drafting(self._path) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
        self._saved = time.monotonic()

    def load(self) -> dict[str, Array]:
        """What was last saved. It is empty if nothing was, or if that is damaged."""
        try:
            return read_arrays(self._path) if self._path else {}
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            return {}
