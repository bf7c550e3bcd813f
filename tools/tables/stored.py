"""Reading the records."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from benchmark.report.records import read_records
from benchmark.report.rows import Row, to_row

RECORDS = Path(__file__).parents[2] / "docs" / "records"

Table = list[dict[str, Any]]


@cache
def _rows(folder: str) -> list[Row]:
    rows = [to_row(record) | {"scores": record.scores} for record in read_records([RECORDS / folder])]
    return sorted(rows, key=lambda row: [str(row[name]) for name in ("task", "learner", "rate", "attack", "defense")])


def stored(folder: str, **wanted: object) -> list[Row]:
    return [row for row in _rows(folder) if all(row[name] == value for name, value in wanted.items())]


def graded(study: str) -> list[Row]:
    return [json.loads(line) for line in (RECORDS / f"detectors-{study}.jsonl").read_text().splitlines()]
