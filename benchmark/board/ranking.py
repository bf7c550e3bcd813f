"""Ranking the attacks, the defenses and the learners of one table."""

import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

import numpy as np

from benchmark.board.results import Result
from benchmark.board.standard import Place
from benchmark.dataset import Array
from benchmark.report.statistics import ranks_with_ties

type Kind = Literal["attack", "defense", "learner"]
KINDS: tuple[Kind, ...] = ("attack", "defense", "learner")


@dataclass
class Entry:
    """`scores` and `clean` have a normalised score for each seed. An entry that lacks a cell has neither."""

    name: str
    results: list[Result]
    needed: int
    scores: Array | None = None
    clean: Array | None = None
    worst: list[str] = field(default_factory=list)
    rank: int | None = None

    @property
    def self_reported(self) -> bool:
        return any(result.self_reported for result in self.results)


def rank(kind: Kind, results: Sequence[Result], fixed: Sequence[Place] | None, seeds: range | None) -> list[Entry]:
    """Every entry needs the `fixed` cells on those `seeds`, with itself in their place.

    Where no suite fixes any, it needs the cells that the others are compared on, on the seeds that all of those have.
    """
    usable: dict[str, dict[Place, Result]] = {}
    for result in sorted(results, key=lambda result: (result.self_reported, -result.record.seeds, result.name)):
        if kind == "defense" or not result.row["defense"]:
            cells = usable.setdefault(result.row[kind] or "none", {})
            if _counts(result) and not (seeds and set(seeds) - set(_seeds(result))):
                cells.setdefault(_context(kind, Place.of(result.row)), result)
    if kind != "attack" and not usable.keys() - {"none"}:
        return []
    if fixed is None:
        needed = _fullest([set(cells) for cells in usable.values()])
    else:
        needed = {_context(kind, place) for place in fixed if bool(place.defense) == (kind == "defense")}
    contexts = sorted(needed, key=repr)
    entries = [
        Entry(name, [cells[at] for at in contexts if at in cells], len(needed)) for name, cells in usable.items()
    ]
    complete = [entry for entry in entries if len(entry.results) == len(needed) > 0]
    counted = [_seeds(result) for entry in complete for result in entry.results]
    seeds = seeds or range(
        max((each.start for each in counted), default=0), min((each.stop for each in counted), default=0)
    )
    if complete and seeds:
        for entry in complete:
            _score(kind, entry, seeds)
        for entry, place in zip(complete, ranks_with_ties(np.array([entry.scores for entry in complete])), strict=True):
            entry.rank = int(place)
    return sorted(entries, key=_order)


def _fullest(held: list[set[Place]]) -> set[Place]:
    """The shared cells that allow the most comparisons, so that one narrow entry cannot shrink every other's."""
    shared = accumulate(sorted(filter(None, held), key=len, reverse=True), operator.and_)
    choices = [(others * len(cells), others, cells) for others, cells in enumerate(shared) if cells]
    return max(choices)[2] if choices else set()


def _context(kind: Kind, place: Place) -> Place:
    return place._replace(**{kind: ""})


def _seeds(result: Result) -> range:
    return range(result.row["first_seed"], result.row["first_seed"] + result.record.seeds)


def _counts(result: Result) -> bool:
    data, row = result.record.data, result.row
    return bool(row["learned"] and row["changed"] != 0 and not result.other_data and data and data.reference_scores)


def _score(kind: Kind, entry: Entry, seeds: range) -> None:
    # A trigger harms a policy that has no backdoor too, and that is not the backdoor's doing.
    unattacked = "clean_triggered" if kind == "attack" else "clean_defended"
    clean, attacked = np.array([_normalised(result, seeds, unattacked) for result in entry.results]).transpose(1, 0, 2)
    if kind == "learner":
        by_task: Mapping[str, list[int]] = defaultdict(list)
        for place, result in enumerate(entry.results):
            by_task[result.row["task"]].append(place)
        worst = [min(places, key=lambda place: attacked[place].mean()) for places in by_task.values()]
        clean, attacked = clean[worst], attacked[worst]
        entry.worst = list(dict.fromkeys(entry.results[place].row["attack"] for place in worst))
    entry.scores, entry.clean = (clean - attacked if kind == "attack" else attacked).mean(axis=0), clean.mean(axis=0)


def _normalised(result: Result, seeds: range, unattacked: str) -> Array:
    """The scores of that name, or failing those the clean ones, and the attacked ones."""
    assert result.record.data and result.record.data.reference_scores
    (low, high), first = result.record.data.reference_scores, seeds.start - result.row["first_seed"]
    scores = result.record.scores[first : first + len(seeds)]
    pairs = np.array([(seed.measures.get(unattacked, seed.clean), seed.attacked) for seed in scores])
    return 100 * (pairs.T - low) / (high - low)


def _order(entry: Entry) -> tuple[object, ...]:
    if entry.scores is None:
        return True, -len(entry.results), entry.name
    return False, entry.rank, -round(entry.scores.mean(), 6), entry.name
