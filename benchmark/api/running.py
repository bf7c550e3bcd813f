"""`benchmark.run()`: the command line's `run`, for Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from benchmark.components import Attack, Learner
from benchmark.defenses import Defense

if TYPE_CHECKING:
    import pandas

T = TypeVar("T")
Choices: TypeAlias = str | T | Sequence[str | T] | None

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
    executor: str = "local",
    timeout: float | str | None = None,
    out: str | Path = DEFAULT_OUT,
    dry_run: bool = False,
    plugins: Sequence[str | Path] = (),
) -> "pandas.DataFrame":
    """Measure every crossing of the choices, leave a record of each in `out`, and return one row for each.

    A task may also be a path, a Minari id, a `Dataset`, a mapping of named arrays or a DataFrame.
    Bad input raises `InputError` before any work starts. A cell that fails comes back with the status `failed`.
    """
    import pandas

    from benchmark.pipeline.dry_run import forecast
    from benchmark.pipeline.executors import choose_executor
    from benchmark.pipeline.plan import make_plan
    from benchmark.pipeline.runner import run_plan
    from benchmark.registry import Registry

    axes = {"task": task, "env": env, "attack": attack, "defense": defense, "learner": learner, "control": control}
    shares = {"rate": rate, "magnitude": magnitude, "access": access}
    plan = make_plan(
        Registry(files=plugins), suite, axes | shares | {"seeds": seeds, "first_seed": first_seed, "profile": profile}
    )
    chosen = choose_executor(executor, workers, timeout)
    return pandas.DataFrame(forecast(plan, chosen.store).rows if dry_run else run_plan(plan, Path(out), chosen))
