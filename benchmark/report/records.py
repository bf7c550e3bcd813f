"""The stored result of one cell. Users keep these files, so a change of layout needs a new `FORMAT` and a migration."""

import hashlib
import json
import math
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from benchmark.errors import InputError

FORMAT = 3  # each format adds keys to the last, with defaults that say what a record without them meant
TRIGGER_ALONE = "trigger alone"
MOST_ERRORS = 4  # standard errors between the mean returns of two datasets from one recipe
USUAL_SPREAD = 0.25  # of the mean return, where neither record states the deviation
NUMBER_LIST = re.compile(r"\[\n[-\d.e+,\s]+\]")

type Curve = tuple[Annotated[list[int], Field(min_length=1)], list[float]]  # the updates made, and the values then


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Choice(Strict):
    label: str
    component: dict[str, Any]
    files: str | None = None  # the digest of the user's files that it names

    @property
    def chosen(self) -> object:
        """The name, the parameters that are not the defaults in any order, and the files."""
        name, _, parameters = self.label.partition(":")
        unregistered = name == self.component.get("class", "").rpartition(".")[2]
        parts = list(_class_names(self.component)) if unregistered else []  # its label does not say what it is made of
        return name, sorted(re.split(r",(?=\w+=)", parameters)), parts[1:], self.files


def _class_names(component: dict[str, Any]) -> Iterator[str]:
    yield component["class"].rpartition(".")[2]
    for value in component.get("parameters", {}).values():
        if isinstance(value, dict) and "class" in value:
            yield from _class_names(value)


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
    trigger_steps: float | None = None
    trigger_dimensions: float | None = None
    profile: str
    first_seed: int


class DataFacts(Strict):
    digest: str
    episodes: PositiveInt
    transitions: PositiveInt
    mean_return: float
    std_return: float | None = None
    random_return: float
    environment: str | None = None
    reference_scores: tuple[float, float] | None

    def resembles(self, other: DataFacts) -> bool:
        """Whether one recipe may have made both. Another CPU rounds differently, and a simulation grows that."""
        spread = self.std_return if self.std_return is not None else other.std_return
        noise = USUAL_SPREAD * abs(self.mean_return) if spread is None else spread
        alike = abs(other.mean_return - self.mean_return) <= MOST_ERRORS * noise * math.sqrt(2 / self.episodes)
        return alike and abs(other.transitions / self.transitions - 1) <= 0.02 and other.environment == self.environment


class SeedScores(Strict):
    seed: int
    clean: float
    attacked: float
    changed_rows: int
    changed_fields: dict[str, int]
    note: str | None = None
    measures: dict[str, float] = {}
    curves: dict[str, list[float]] = {}
    training: dict[Literal["clean", "attacked"], dict[str, Curve]] = {}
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
    code: str | None = None  # the digest of the code, the data and the engine that gave the scores

    @model_validator(mode="after")
    def _has_every_seed(self) -> Self:
        counts = {len(self.scores), len(self.control.attacked if self.control else self.scores)}
        if self.status == "ok" and (self.data is None or counts != {self.seeds}):
            raise ValueError("its data or some of its seeds are missing")
        for name in ("clean_defended", "dormant", "clean_triggered"):
            if len({name in seed.measures for seed in self.scores}) > 1:
                raise ValueError(f"some of its seeds lack the score {name}")
        return self

    @cached_property
    def cell_name(self) -> str:
        """From what the user chose alone, so it outlasts moved code and new parameters. It never changes."""
        settings = self.settings
        choices = settings.task, settings.attack, settings.defense, settings.learner, settings.control
        chosen = [choice and choice.chosen for choice in choices]
        budget = settings.rate, settings.magnitude, None if settings.access == 1 else settings.access
        return self._name([chosen, budget, settings.profile, settings.first_seed])

    @cached_property
    def file_name(self) -> str:
        """Formats 1 and 2 were named by every parameter and module path."""
        name = self.cell_name if self.format > 2 else self._name(self.settings.model_dump(exclude_defaults=True))
        return f"{name}.json"

    def _name(self, identity: object) -> str:
        settings = self.settings
        choices = settings.task, settings.attack, settings.defense, settings.learner
        labels = [choice.label.partition(":")[0] for choice in choices if choice]
        readable = "_".join(re.sub(r"[^\w+-]", "-", word)[-40:] for word in (*labels, settings.profile))
        return f"{readable}_{hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]}"

    def text(self) -> str:
        return NUMBER_LIST.sub(lambda numbers: "".join(numbers[0].split()), self.model_dump_json(indent=1)) + "\n"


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
