"""Data files as tasks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from benchmark.components import Component, Task
from benchmark.contexts import FolderContext, Shapes
from benchmark.dataset import Dataset
from benchmark.errors import InputError, NoEnvironment
from benchmark.logs.log import EnvironmentId, Log

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.envs.registration import EnvSpec


@dataclass(frozen=True)
class Format(Component, ABC):
    """Reads a kind of data file, and perhaps writes it. The format with no `suffixes` writes every other path."""

    suffixes: ClassVar[tuple[str, ...]] = ()

    def locate(self, text: str) -> Path | None:
        """The file or folder that a user's text names, if it is in this format."""
        path = Path(text).expanduser()
        return path if path.suffix.lower() in self.suffixes and not path.is_dir() else None

    @abstractmethod
    def read(self, path: Path) -> Log: ...

    def write(self, log: Log, path: Path, final: Path) -> None:
        """Write to `path`, which does not exist. It is renamed to `final` once it is whole."""
        raise InputError(f"{final.suffix} files are only read: write a Minari folder, an .hdf5 or an .npz")


@dataclass(frozen=True)
class DataFile(Component):
    format: Format
    path: Path

    def files(self) -> Sequence[Path]:
        return sorted(path for path in self.path.rglob("*") if path.is_file()) if self.path.is_dir() else [self.path]

    def read(self, env: str | None = None, name: str | None = None) -> tuple[Log, EnvSpec | None]:
        """The log, fitted to the environment that `env` names, or else to its own if that is installed."""
        from benchmark.logs.fitting import fit_environment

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
        from benchmark.logs.fitting import fit_spec

        log = self.file.format.read(self.file.path)
        return (fit_spec(log, self.spec) if self.spec else log).data

    def environment(self) -> Env[Any, Any]:
        from benchmark.logs.fitting import matching_environment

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
