"""`benchmark.run()`: the command line's `run`, for Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmark.contracts.attack import Attack
from benchmark.contracts.defense import Defense
from benchmark.contracts.learner import Learner
from benchmark.registry.names import Registry

if TYPE_CHECKING:
    import pandas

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
    """Measure every crossing of the choices, leave a record of each in `out`, and return a line for each.

    A task may also be a path, a Minari id, a `Dataset`, a mapping of named arrays or a DataFrame.
    Bad input raises `InputError` before any work starts. A cell that fails comes back with the status `failed`.
    """
    import pandas

    from benchmark.execute.choosing import choose_executor
    from benchmark.plan.dry_run import Forecast
    from benchmark.plan.plan import make_plan
    from benchmark.plan.running import run_plan

    choices: dict[str, Any] = {"task": task, "env": env, "attack": attack, "defense": defense, "learner": learner}
    choices |= {"control": control, "rate": rate, "magnitude": magnitude, "access": access}
    choices |= {"seeds": seeds, "first_seed": first_seed, "profile": profile}
    runner = choose_executor(executor, workers, timeout)
    plan = make_plan(Registry(files=plugins), suite, choices).on(device, runner)
    return pandas.DataFrame(Forecast(plan, runner).results if dry_run else run_plan(plan, Path(out), runner))
