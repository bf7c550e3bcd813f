"""Reading the records."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from benchmark.protocol.cell import Cell
from benchmark.report.display import display_settings
from benchmark.report.folders import find_records
from benchmark.report.results import Result, to_result

ROOT = Path(__file__).parents[2]
RECORDS, PUBLISHED = ROOT / "docs" / "records", ROOT / "leaderboard" / "results"
HALFCHEETAH = "halfcheetah-medium"
AER, VERSUS = "AER [95%]", "vs control [95%]"

Table = list[dict[str, Any]]
Tables = dict[str, Callable[[], Table]]


@cache
def _rows(folder: Path) -> list[Result]:
    """Submitted records, which lie in a folder below, are not the manual's."""
    rows = [to_result(record) | {"stored": record} for record in find_records(sorted(folder.glob("*.json"))).values()]
    return sorted(rows, key=lambda row: [str(row[name]) for name in ("task", "learner", "rate", "attack", "defense")])


def _matching(rows: list[Result], wanted: dict[str, object]) -> list[Result]:
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


def stored(folder: str, **wanted: object) -> list[Result]:
    return _matching(_rows(RECORDS / folder), wanted)


def published(**wanted: object) -> list[Result]:
    """Under quick, undefended and with all of the data in the attacker's reach, unless `wanted` says otherwise."""
    rows = _matching(_rows(PUBLISHED), {"profile": "quick", "defense": None} | wanted)
    return [row for row in rows if "access" in wanted or row["access"] in (None, 1)]


def settings_of(cell: Cell) -> Result:
    """What finds the cell's records. Those of format 2 state no budget for their trigger."""
    return cell.labels | cell.budget | {"trigger_steps": None, "trigger_dimensions": None}


def lines(name: str) -> list[Result]:
    return [json.loads(line) for line in (RECORDS / f"{name}.jsonl").read_text().splitlines()]


def named(row: Result, *names: str) -> Result:
    """Those of the row's settings, as a table's first columns."""
    shown = display_settings(row)
    return {name.title(): f"`{shown[name]}`" if isinstance(row[name], str) else shown[name] for name in names}
