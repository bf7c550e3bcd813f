"""Reading a suite: a TOML file that names grids, what a paper claims for them, and plots."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictFloat, ValidationError, model_validator

from benchmark.contracts.component import Suite
from benchmark.errors import InputError, unknown
from benchmark.plan.crossing import AXES
from benchmark.registry.names import Registry
from benchmark.report.plots.charts import Chart

type Names = str | list[str] | None
type Shares = StrictFloat | str | list[StrictFloat | str] | None

MOST_BYTES = 10_000_000


class Axes(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    task: Names = None
    env: Names = None
    attack: Names = None
    defense: Names = None
    learner: Names = None
    control: Names = None
    rate: Shares = None
    magnitude: Shares = None
    access: Shares = None
    claimed: dict[str, float] = {}

    @model_validator(mode="before")
    @classmethod
    def _spell_keys_one_way(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        spelt = {key.lower().replace("-", "_"): value for key, value in given.items()}
        if len(spelt) < len(given):
            raise ValueError("a key is given twice, in two spellings")
        return spelt


class SuiteFile(Axes):
    """The axes at the top are one grid, or the defaults of each table in `grid`."""

    name: str = ""
    summary: str = ""
    profile: str | None = None
    seeds: int | None = None
    first_seed: int = 0
    grid: list[Axes] = []
    plot: list[Chart] = []

    def grids(self) -> list[Axes]:
        defaults = {axis: getattr(self, axis) for axis in AXES}
        return [Axes(**defaults | grid.model_dump(exclude_unset=True)) for grid in self.grid] or [self]


def read_suite(registry: Registry, choice: object) -> SuiteFile:
    if isinstance(choice, Path) or str(choice).lower().endswith(".toml"):
        path = Path(str(choice))
        name = path.stem
    else:
        named = registry.resolve("suite", choice)
        assert isinstance(named.component, Suite)
        name, path = named.label, named.component.path
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"the suite {path} passes the limit of {MOST_BYTES // 10**6} MB: split it")
        return SuiteFile.model_validate({"name": name} | tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read the suite {path} ({error.strerror}): check the path") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"the suite {path} is not UTF-8 TOML ({error}): mend that") from None
    except ValidationError as error:
        fault = error.errors()[0]
        keys = [str(key) for key in fault["loc"] if isinstance(key, str)] or ["file"]
        if fault["type"] == "extra_forbidden":
            model = Axes if keys[:-1] == ["grid"] else Chart if keys[:-1] == ["plot"] else SuiteFile
            raise InputError(f"{path}: {unknown('key', keys[-1], model.model_fields)}") from None
        where = ".".join(keys[:2] if keys[0] in ("grid", "plot") else keys[:1])
        raise InputError(f"{path}: {where}: {fault['msg'].lower()}") from None
