"""Data files as tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmark.contracts.component import Component
from benchmark.contracts.context import FolderContext
from benchmark.contracts.format import Format
from benchmark.contracts.task import Task
from benchmark.errors import InputError, NoEnvironment
from benchmark.model.dataset import Dataset, Shapes
from benchmark.model.log import EnvironmentId, Log

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.envs.registration import EnvSpec


@dataclass(frozen=True)
class DataFile(Component):
    format: Format
    path: Path

    def files(self) -> Sequence[Path]:
        return sorted(path for path in self.path.rglob("*") if path.is_file()) if self.path.is_dir() else [self.path]

    def read(self, env: str | None = None, name: str | None = None) -> tuple[Log, EnvSpec | None]:
        """The log, fitted to the environment that `env` names, or else to its own if that is installed."""
        from benchmark.files.fitting import fit_environment

        try:
            self.path.stat()
            log = self.format.read(self.path)
            return fit_environment(log, env)
        except InputError as error:
            raise InputError(f"{name or self.path}: {error}") from None
        except FileNotFoundError as error:
            raise InputError(f"cannot find {error.filename or self.path}: check the path") from None
        except Exception as error:  # parsers raise all kinds on a damaged file
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise InputError(f"cannot read {self.path} ({cause}): check that it is whole, and in that format") from None


@dataclass(frozen=True)
class FileTask(Task):
    """A data file that has been read once, with what workers need in order not to read it again."""

    file: DataFile
    environment_id: EnvironmentId | None
    sizes: Shapes
    reference: tuple[float, float] | None
    spec: EnvSpec | None = field(init=False, default=None, compare=False)

    @classmethod
    def of(cls, file: DataFile, log: Log, spec: EnvSpec | None) -> FileTask:
        task = cls(file, log.environment, Shapes.of(log.data), log.reference_scores)
        object.__setattr__(task, "spec", spec)  # it carries a user's own registration to the workers
        return task

    def load(self, context: FolderContext) -> Dataset:
        from benchmark.files.fitting import fit_spec

        log = self.file.format.read(self.file.path)
        return (fit_spec(log, self.spec) if self.spec else log).data

    def environment(self) -> Env[Any, Any]:
        from benchmark.files.fitting import matching_environment

        if self.spec is None:
            raise NoEnvironment("the data names no environment")
        return matching_environment(self.spec, self.sizes)

    def shapes(self) -> Shapes:
        return self.sizes

    def reference_scores(self) -> tuple[float, float] | None:
        return self.reference

    def uses(self) -> Sequence[object]:
        entry = self.spec.entry_point if self.spec else None
        modules = [entry.partition(":")[0] if isinstance(entry, str) else entry, "gymnasium"] if entry else []
        return [*modules, *(["mujoco"] if "mujoco" in str(entry) else [])]
