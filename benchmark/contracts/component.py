"""What every kind of component has."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from benchmark.model.dataset import Dataset

if TYPE_CHECKING:
    from benchmark.contracts.task import Task


@dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are its parameters. Check them in `__post_init__`, with a `ValueError`."""

    @property
    def summary(self) -> str:
        """The line that `benchmark list` shows."""
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    def declines_task(self, task: Task) -> str | None:
        """Why this cannot run on the task, if that is plain before any data loads. The cell is then skipped.

        For example: `return None if task.model() else "It needs a tabular task."`
        """
        return None

    def declines(self, data: Dataset) -> str | None:
        """The same, once the data has loaded: `return "It needs continuous actions." if data.discrete else None`."""
        return None

    def files(self) -> Sequence[Path]:
        """Files besides source code that decide the result. They enter the cache key: `return [self.path]`."""
        return ()

    def example(self, data: Dataset, folder: Path) -> Self:
        """What `benchmark check` tries. Write any file that it needs into `folder`: `replace(self, path=written)`."""
        return self

    def uses(self) -> Sequence[object]:
        """Modules by name, classes or functions that decide the result and that it does not import: `["mujoco"]`."""
        return ()

    @property
    def _rules(self) -> object:
        """A dataclass besides its fields that decides the result, and so enters the cache key."""
        return None


@dataclass(frozen=True)
class Suite(Component):
    """A TOML file that names a grid."""

    path: Path

    @property
    def summary(self) -> str:
        return str(tomllib.loads(self.path.read_text(encoding="utf-8-sig")).get("summary", ""))
