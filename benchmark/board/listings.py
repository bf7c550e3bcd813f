"""Each record as the leaderboard shows it."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmark.report.display import display
from benchmark.report.records import Record
from benchmark.report.results import Result, to_result

SUBMITTED = "submitted"


@dataclass(eq=False)
class Listing:
    """`result` gets the verdict of its table. A record in a folder named `submitted` is self-reported."""

    path: Path
    record: Record
    result: Result
    self_reported: bool
    other_data: bool
    verdict_alone: str | None = None

    @property
    def name(self) -> str:
        return self.record.file_name.removesuffix(".json")

    @property
    def marks(self) -> list[str]:
        marked = {
            "self-reported": self.self_reported,
            "other data": self.other_data,
            "did not learn": self.result["learned"] is False,
        }
        return [mark for mark, applies in marked.items() if applies]

    @cached_property
    def shown(self) -> dict[str, str]:
        return display(self.result)

    @cached_property
    def command(self) -> str:
        settings = self.record.settings
        # Only a data file's label can end in its environment, and a path may hold " in " too.
        named = settings.task.component.get("parameters", {}).get("environment_id") or {}
        parts = re.fullmatch(rf"(.+) in ((?:[\w.]+:)?{re.escape(str(named.get('id')))})", settings.task.label)
        flags = {
            **({"task": parts[1], "env": parts[2]} if parts else {"task": settings.task.label}),
            **{name: self.result[name] for name in ("attack", "defense", "learner", "rate", "magnitude")},
            "control": settings.control and settings.control.label,
            "access": None if settings.access == 1 else settings.access,
            "profile": settings.profile,
            "device": settings.learner and ("cuda" if (self.record.engine or "").startswith("cuda") else "cpu"),
            "first-seed": settings.first_seed,
            "seeds": self.record.seeds,
        }
        words = [word for name, value in flags.items() if value is not None for word in (f"--{name}", str(value))]
        return shlex.join(["benchmark", "run", *words])


def make_listings(records: Mapping[Path, Record]) -> list[Listing]:
    """A task's usual data is that of most of its records, not counting the self-reported unless there are no others."""
    votes: dict[object, Counter[tuple[bool, str]]] = defaultdict(Counter)
    examples: dict[object, Record] = {}
    for path, record in records.items():
        if record.data:
            votes[_recipe(record)][vote := (is_submitted(path), record.data.digest)] += 1
            examples.setdefault((_recipe(record), vote), record)
    usual = {
        recipe: examples[recipe, min(count, key=lambda vote: (vote[0], -count[vote], vote[1]))]
        for recipe, count in votes.items()
    }
    return [
        Listing(path, record, to_result(record), is_submitted(path), _differs(record, usual.get(_recipe(record))))
        for path, record in records.items()
    ]


def _recipe(record: Record) -> tuple[str, str]:
    return record.settings.task.label, record.settings.profile


def _differs(record: Record, usual: Record | None) -> bool:
    """Data that a task makes is known by its recipe and checked by its statistics. A file's is known by its bytes."""
    if not (record.data and usual and usual.data) or record.data.digest == usual.data.digest:
        return False
    from_file = any(each.settings.task.files for each in (record, usual))
    return from_file or not usual.data.resembles(record.data)


def is_submitted(path: Path) -> bool:
    return SUBMITTED in path.parts[-3:-1]
