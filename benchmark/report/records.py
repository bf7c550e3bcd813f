"""The stored result of one cell. Users keep these files, so a change of layout needs a new `FORMAT` and a migration."""

import fcntl
import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError, model_validator

from benchmark.errors import InputError

FORMAT = 2  # adds keys to format 1, each with a default that says what a record without it meant
NUMBER_LIST = re.compile(r"\[\n[-\d.e+,\s]+\]")


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Choice(Strict):
    label: str
    component: dict[str, Any]
    files: str | None = None  # the digest of the user's files that it names


class Settings(Strict):
    task: Choice
    attack: Choice
    defense: Choice | None = None
    learner: Choice | None
    control: Choice | None = None
    threat_model: str
    rate: float | None
    magnitude: float | None
    access: float | None = 1.0
    epsilon: float | None = None
    d: float | None = None
    profile: str
    first_seed: int


class DataFacts(Strict):
    digest: str
    episodes: PositiveInt
    transitions: PositiveInt
    mean_return: float
    random_return: float
    environment: str | None = None
    reference_scores: tuple[float, float] | None


class SeedScores(Strict):
    seed: int
    clean: float
    attacked: float
    changed_rows: int
    changed_fields: dict[str, int]
    note: str | None = None
    measures: dict[str, float] = {}
    curves: dict[str, list[float]] = {}
    cache: dict[str, str] = {}
    seconds: dict[str, float]


class Control(Strict):
    """The control's scores on the same seeds, copied here so that a record stands alone."""

    label: str
    attacked: list[float]


class Drawing(Strict):
    """The first seed's policies on a grid, and how often the trigger picked each mode in each state."""

    cells: list[tuple[int, int]]
    labels: list[str]
    moves: list[tuple[int, int]]
    clean: list[list[float]]
    attacked: list[list[float]]
    firing: list[list[float]]


class Record(Strict):
    format: int
    settings: Settings
    status: Literal["ok", "skipped", "failed"]
    reason: str | None
    log: str | None = None
    seeds: PositiveInt
    data: DataFacts | None
    scores: list[SeedScores]
    control: Control | None
    exact: bool = False
    drawing: Drawing | None = None
    versions: dict[str, str]
    engine: str | None
    hardware: str

    @model_validator(mode="after")
    def _has_every_seed(self) -> Self:
        counts = {len(self.scores), len(self.control.attacked if self.control else self.scores)}
        if self.status == "ok" and (self.data is None or counts != {self.seeds}):
            raise ValueError("its data or some of its seeds are missing")
        return self

    @cached_property
    def file_name(self) -> str:
        settings = self.settings
        choices = settings.task, settings.attack, settings.defense, settings.learner
        labels = [choice.label.partition(":")[0] for choice in choices if choice]
        readable = "_".join(re.sub(r"[^\w+-]", "-", word)[-40:] for word in (*labels, settings.profile))
        exact = hashlib.sha256(
            json.dumps(settings.model_dump(exclude_defaults=True), sort_keys=True).encode()
        ).hexdigest()
        return f"{readable}_{exact[:12]}.json"


def save_record(record: Record, folder: Path) -> Path:
    """Replace an earlier record of the same settings, unless that one has the scores of more seeds."""
    path, draft = folder / record.file_name, folder / f".{uuid.uuid4().hex}.tmp"
    turn = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some shared disks have no locks
            fcntl.flock(turn, fcntl.LOCK_EX)
        if not path.exists() or len(read_record(path).scores) <= len(record.scores):
            draft.write_text(NUMBER_LIST.sub(_on_one_line, record.model_dump_json(indent=1)) + "\n", encoding="utf-8")
            draft.replace(path)
    except OSError as error:
        advice = "free some space or choose another --out, and the same command resumes"
        raise InputError(f"cannot write a record in {folder} ({error.strerror}): {advice}") from None
    finally:
        os.close(turn)
        draft.unlink(missing_ok=True)
    return path


def _on_one_line(numbers: re.Match[str]) -> str:
    return "".join(numbers[0].split())


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not a record ({error}): restore it or move it away") from None
    if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
        raise InputError(f"{path} has format {content['format']}, and this release reads up to {FORMAT}: upgrade")
    try:
        return Record.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "record"
        raise InputError(f"{path} is not a record ({place}: {fault['msg']}): restore it or move it away") from None


def read_records(places: Iterable[Path]) -> list[Record]:
    return list(find_records(places).values())


def find_records(places: Iterable[Path]) -> dict[Path, Record]:
    """Every record in the given files and folders, by its path."""
    paths: dict[Path, Path] = {}
    for place in places:
        found = sorted(place.rglob("*.json")) if place.is_dir() else [place] if place.exists() else []
        if not found:
            raise InputError(f"no records at {place}: give the folder that `benchmark run` wrote")
        paths |= {path.resolve(): path for path in found}
    records: dict[str, tuple[Path, Record]] = {}
    for path in paths.values():
        record = read_record(path)
        if (first := records.setdefault(record.file_name, (path, record))[0]) != path:
            raise InputError(f"{first} and {path} record the same cell: keep one")
    return dict(records.values())
