"""`benchmark.run()`: the command line's `run`, for Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark.components import Attack, Learner, Task

if TYPE_CHECKING:
    import pandas

DEFAULT_TASK = "halfcheetah-medium"
DEFAULT_RATE = 0.01
DEFAULT_MAGNITUDE = 0.05
DEFAULT_PROFILE = "quick"
DEFAULT_OUT = "results"


def run(
    attack: str | Attack | Sequence[str | Attack],
    learner: str | Learner | Sequence[str | Learner],
    *,
    task: str | Task | Sequence[str | Task] = DEFAULT_TASK,
    rate: float | str | Sequence[float | str] = DEFAULT_RATE,
    magnitude: float | str | Sequence[float | str] = DEFAULT_MAGNITUDE,
    seeds: int | None = None,
    first_seed: int = 0,
    profile: str = DEFAULT_PROFILE,
    workers: int | None = None,
    out: str | Path = DEFAULT_OUT,
) -> "pandas.DataFrame":
    """Measure every crossing of the choices, leave a record of each in `out`, and return one row for each.

    Bad input raises `InputError` before any work starts. A cell that fails comes back with the status `failed`.
    """
    import pandas

    from benchmark.pipeline.plan import make_plan
    from benchmark.pipeline.runner import run_plan
    from benchmark.report.rows import to_row

    plan = make_plan(task, attack, learner, rate, magnitude, seeds=seeds, first_seed=first_seed, profile=profile)
    return pandas.DataFrame([to_row(record) for record in run_plan(plan, Path(out), workers)])
