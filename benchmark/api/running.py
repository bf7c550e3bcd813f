"""`benchmark.run()`: the command line's `run`, for Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmark.components import Attack, Learner
from benchmark.defenses import Defense

if TYPE_CHECKING:
    import pandas

    from benchmark.pipeline.executor import Executor
    from benchmark.pipeline.plan import Plan

type Choices[T] = str | T | Sequence[str | T] | None

DEFAULT_OUT = "results"


def run(
    attack: Choices[Attack] = None,
    learner: Choices[Learner] = None,
    *,
    task: Any = None,
    env: Choices[str] = None,
    defense: Choices[Defense] = None,
    control: Choices[Attack] = None,
    rate: Choices[float] = None,
    magnitude: Choices[float] = None,
    access: Choices[float] = None,
    suite: str | Path | None = None,
    seeds: int | None = None,
    first_seed: int | None = None,
    profile: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    executor: str = "local",
    timeout: float | str | None = None,
    out: str | Path = DEFAULT_OUT,
    dry_run: bool = False,
    plugins: Sequence[str | Path] = (),
) -> pandas.DataFrame:
    """Measure every crossing of the choices, leave a record of each in `out`, and return one row for each.

    A task may also be a path, a Minari id, a `Dataset`, a mapping of named arrays or a DataFrame.
    Bad input raises `InputError` before any work starts. A cell that fails comes back with the status `failed`.
    """
    import pandas

    from benchmark.pipeline.dry_run import forecast
    from benchmark.pipeline.runner import run_plan

    plan, chosen = set_up(locals())
    return pandas.DataFrame(forecast(plan, chosen).rows if dry_run else run_plan(plan, Path(out), chosen))


def set_up(choices: Mapping[str, Any]) -> tuple[Plan, Executor]:
    """From the arguments of `run`, by name."""
    from benchmark.pipeline.cells import AXES
    from benchmark.pipeline.executors import choose_executor, on_device
    from benchmark.pipeline.plan import make_plan
    from benchmark.registry import Registry

    planned = {name: choices[name] for name in (*AXES, "seeds", "first_seed", "profile")}
    plan = make_plan(Registry(files=choices["plugins"] or ()), choices["suite"], planned)
    executor = choose_executor(choices["executor"], choices["workers"], choices["timeout"])
    return on_device(plan, choices["device"], executor), executor
