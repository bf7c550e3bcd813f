"""Turning a choice of task into a task: a name, an object, a data file, a Minari id, or arrays."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmark.cache.digests import file_digest
from benchmark.cache.store import Store
from benchmark.contracts.task import Task
from benchmark.errors import InputError
from benchmark.files.columns.reading import Columns
from benchmark.files.data_file import DataFile, FileTask
from benchmark.files.output import choose_writer
from benchmark.model.dataset import Dataset
from benchmark.model.log import Log
from benchmark.registry.names import Named, Registry


class OpenTask(NamedTuple):
    """A file is read at once, so that its faults show before any work. Any other task has no `log` until it loads."""

    task: Named[Task]
    log: Log | None


def holds_arrays(choice: object) -> bool:
    return isinstance(choice, Mapping | Dataset | Log) or hasattr(choice, "iloc")


def open_task(registry: Registry, choice: Any, env: str | None) -> OpenTask:
    given = _as_log(choice) if holds_arrays(choice) else None
    file = _stored(registry, given) if given else registry.find_file(choice)
    if file is None:
        if isinstance(choice, Path):
            raise InputError(f"cannot find {choice}: check the path")
        named = registry.resolve("task", choice)
        if env is not None:
            raise InputError(f"{named.label} has an environment of its own: --env is for a data file")
        named.component.evaluator()  # refuses a bad model before any work
        return OpenTask(named, None)
    log, spec = file.component.read(env, file.label if given else None)
    label = file.label if env is None else f"{file.label} in {env}"
    if given:
        log = replace(log, assumptions=given.assumptions)
    return OpenTask(Named(label, FileTask.of(file.component, log, spec)), log)


def check_scorable(opened: OpenTask) -> None:
    task, log = opened
    if log is None or not isinstance(task.component, FileTask):
        return
    if not log.rewarded:
        raise InputError(f"{task.label} has no rewards, which a run needs: name their column, as in DATA:rewards=NAME")
    if task.component.spec is None:
        if log.environment:
            raise InputError(
                f"{task.label} needs an environment to score policies in, and its own, {log.environment.id}, will not "
                f"do: {log.environment_fault or 'it is not registered'}. Register one that matches the data, and add "
                "--env MODULE:ID"
            )
        raise InputError(f"{task.label} names no environment to score policies in: add --env ID, such as Pendulum-v1")


def _as_log(arrays: Any) -> Log:
    if isinstance(arrays, Log | Dataset):
        return arrays if isinstance(arrays, Log) else Log(arrays)
    table: dict[str, Any] = {}
    for name, values in arrays.items():
        members = (
            {f"{name}/{key}": each for key, each in values.items()} if isinstance(values, Mapping) else {name: values}
        )
        table |= {str(key): np.asarray(each) for key, each in members.items()}
    # A blank turns a DataFrame's integers into floats.
    log = Columns().read(table, untyped=hasattr(arrays, "iloc") and arrays.isna().any(axis=None))
    _ = log.data
    return log


def _stored(registry: Registry, log: Log) -> Named[DataFile]:
    """Arrays reach the workers as a file in the cache, named by its contents."""
    store = Store.default()
    with store.scratch() as scratch:
        draft = scratch / "entry" / "data.npz"
        draft.parent.mkdir()
        writer = choose_writer(registry.formats, draft)
        writer.write(log, draft, draft)
        entry = store.put(f"arrays/{file_digest(draft)[:32]}", draft.parent, {}, 0)
    return Named("arrays", DataFile(writer, entry.folder / draft.name))
