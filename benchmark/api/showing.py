"""`benchmark.show()`: pictures of what happened in one cell."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark.api.stored import load_policy, stored_entry
from benchmark.contracts.task import Scene, Task
from benchmark.errors import InputError
from benchmark.model.dataset import Dataset
from benchmark.model.edit import Edit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("benchmark")


def show(
    record: str | Path, output: str | Path | None = None, *, seed: int | None = None, plugins: Sequence[str | Path] = ()
) -> dict[str, Figure]:
    """The figures `training` and `task`, as far as the cell has them. With `output`, they are written there as PNG.

    The curves are of all seeds unless one is named. The task's picture is of that seed, or else the first.
    """
    from benchmark.files.drafts import drafting
    from benchmark.registry.names import Registry
    from benchmark.report.plots.curves import draw_training
    from benchmark.report.plots.figures import new_figure
    from benchmark.report.records import read_record

    read, registry = read_record(path := Path(record).expanduser()), Registry(files=plugins)
    if not (seeds := [each for each in read.scores if seed in (None, each.seed)]):
        raise InputError(f"{path} has no scores{'' if seed is None else f' for seed {seed}'}: choose what it ran")
    figures = {"training": draw_training(seeds)} if any(each.training for each in seeds) else {}
    task = registry.components["task"].get((label := read.settings.task.label).partition(":")[0])
    if isinstance(task, Task) and type(task).draw is not Task.draw:
        try:
            scene = _scene(path, seeds[0].seed, len(seeds[0].training) != 1, plugins)
            registry.resolve("task", label).component.draw(scene, figures.setdefault("task", new_figure()))
        except InputError as error:
            figures.pop("task", None)
            log.warning("The task is not drawn: %s", error)
    if not figures:
        raise InputError(f"{path} has nothing to draw: run its cell again, with a learner that logs its losses")
    for name, figure in figures.items() if output is not None else ():
        with drafting(Path(output or "").expanduser() / picture_name(path, name)) as draft:
            figure.savefig(draft)
    return figures


def picture_name(record: Path, figure: str) -> str:
    return f"{record.stem}.{figure}.png"


def _scene(record: Path, seed: int, attacked: bool, plugins: Sequence[str | Path]) -> Scene:
    data, edit = Dataset.load(stored_entry(record, seed, "data").folder), stored_entry(record, seed, "attack").folder
    policies = {"clean": load_policy(record, seed, "clean", plugins=plugins)}
    policies |= {"attacked": load_policy(record, seed, "attacked", plugins=plugins)} if attacked else {}
    rows = Edit.load(edit).changed_rows(data)
    return Scene(data, rows[rows < len(data)], policies)
