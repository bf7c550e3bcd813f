"""Rewrite the measured tables in the README and the manual from stored records.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import typer
from tabulate import tabulate

from benchmark.report.display import display
from benchmark.report.records import read_records
from benchmark.report.rows import to_row
from tables.backdoor import BACKDOOR_TABLES
from tables.beyond import BEYOND_TABLES
from tables.stored import RECORDS

ROOT = Path(__file__).parents[1]
D4RL_MEDIUM = {"halfcheetah-medium": 4770, "hopper-medium": 1422, "walker2d-medium": 2852}


def main_job() -> list[dict[str, Any]]:
    rows = [display(to_row(record)) for record in read_records([ROOT / "leaderboard" / "results"])]
    columns = "attack", "clean", "attacked", "AER [95%]", "vs control [95%]", "changed", "verdict"
    return [{name: row[name] for name in columns} for row in rows]


def tasks() -> list[dict[str, Any]]:
    facts = {record.settings.task.label: record.data for record in read_records([RECORDS / "clean"])}
    return [
        {
            "Task": f"`{task}`",
            "Episodes": data.episodes,
            "Transitions": f"{data.transitions:,}",
            "Mean return": f"{data.mean_return:.0f}",
            "D4RL's medium set": D4RL_MEDIUM[task],
            "Difference": f"{data.mean_return / D4RL_MEDIUM[task] - 1:+.0%}",
        }
        for task, data in facts.items()
        if data
    ]


def learners() -> list[dict[str, Any]]:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for record in read_records([RECORDS / "clean"]):
        assert record.data and record.settings.learner
        shares = np.array([seed.clean for seed in record.scores]) * 100 / record.data.mean_return
        text = f"{shares.mean():.0f} ± {shares.std(ddof=1):.0f} ({shares.min():.0f})"
        cells[record.settings.learner.label][f"`{record.settings.task.label}`"] = text
    return [{"Learner": f"`{learner}`", **row} for learner, row in cells.items()]


def speed() -> list[dict[str, Any]]:
    return json.loads((RECORDS / "speed.json").read_text())


def data_speed() -> list[dict[str, Any]]:
    return json.loads((RECORDS / "data-speed.json").read_text())


TABLES: dict[str, Callable[[], list[dict[str, Any]]]] = {
    "main-job": main_job,
    "tasks": tasks,
    "learners": learners,
    "speed": speed,
    "data-speed": data_speed,
    **BACKDOOR_TABLES,
    **BEYOND_TABLES,
}


def render(found: re.Match[str]) -> str:
    table = tabulate(TABLES[found[1]](), headers="keys", tablefmt="github", disable_numparse=True)
    return f"<!-- table: {found[1]} -->\n\n{table}\n\n<!-- end -->"


def main(check: bool = False) -> None:
    """Rewrite the tables. With --check, change nothing, and fail if one is out of date."""
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        old = page.read_text(encoding="utf-8")
        new = re.sub(r"<!-- table: (\S+) -->.*?<!-- end -->", render, old, flags=re.DOTALL)
        if new != old:
            if check:
                sys.exit(f"{page} is out of date: run tools/doc_tables.py")
            page.write_text(new, encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
