"""Ranking the attacks, the defenses and the learners of one table."""

import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

import numpy as np

from benchmark.board.listings import Listing
from benchmark.board.standard import Place
from benchmark.model.dataset import Array
from benchmark.report.statistics import ranks_with_ties

type Kind = Literal["attack", "defense", "learner"]
KINDS: tuple[Kind, ...] = ("attack", "defense", "learner")


@dataclass
class Entrant:
    """`scores` and `clean` have a normalised score for each seed. An entry that lacks a cell has neither."""

    name: str
    listings: list[Listing]
    needed: int
    scores: Array | None = None
    clean: Array | None = None
    worst: list[str] = field(default_factory=list)
    rank: int | None = None

    @property
    def self_reported(self) -> bool:
        return any(listing.self_reported for listing in self.listings)


def rank(kind: Kind, listings: Sequence[Listing], fixed: Sequence[Place] | None, seeds: range | None) -> list[Entrant]:
    """Every entry needs the `fixed` cells on those `seeds`, with itself in their place.

    Where no suite fixes any, it needs the cells that the others are compared on, on the seeds that all of those have.
    """
    usable: dict[str, dict[Place, Listing]] = {}
    for listing in sorted(listings, key=lambda listing: (listing.self_reported, -listing.record.seeds, listing.name)):
        if kind == "defense" or not listing.result["defense"]:
            cells = usable.setdefault(listing.result[kind] or "none", {})
            if _counts(listing) and not (seeds and set(seeds) - set(_seeds(listing))):
                cells.setdefault(_context(kind, Place.of(listing.result)), listing)
    if kind != "attack" and not usable.keys() - {"none"}:
        return []
    if fixed is None:
        needed = _fullest([set(cells) for cells in usable.values()])
    else:
        needed = {_context(kind, place) for place in fixed if bool(place.defense) == (kind == "defense")}
    contexts = sorted(needed, key=repr)
    entries = [
        Entrant(name, [cells[at] for at in contexts if at in cells], len(needed)) for name, cells in usable.items()
    ]
    complete = [entry for entry in entries if len(entry.listings) == len(needed) > 0]
    counted = [_seeds(listing) for entry in complete for listing in entry.listings]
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


def _seeds(listing: Listing) -> range:
    return range(listing.result["first_seed"], listing.result["first_seed"] + listing.record.seeds)


def _counts(listing: Listing) -> bool:
    data, result = listing.record.data, listing.result
    return bool(
        result["learned"] and result["changed"] != 0 and not listing.other_data and data and data.reference_scores
    )


def _score(kind: Kind, entry: Entrant, seeds: range) -> None:
    # A trigger harms a policy that has no backdoor too, and that is not the backdoor's doing.
    unattacked = "clean_triggered" if kind == "attack" else "clean_defended"
    clean, attacked = np.array([_normalised(listing, seeds, unattacked) for listing in entry.listings]).transpose(
        1, 0, 2
    )
    if kind == "learner":
        by_task: Mapping[str, list[int]] = defaultdict(list)
        for place, listing in enumerate(entry.listings):
            by_task[listing.result["task"]].append(place)
        worst = [min(places, key=lambda place: attacked[place].mean()) for places in by_task.values()]
        clean, attacked = clean[worst], attacked[worst]
        entry.worst = list(dict.fromkeys(entry.listings[place].result["attack"] for place in worst))
    entry.scores, entry.clean = (clean - attacked if kind == "attack" else attacked).mean(axis=0), clean.mean(axis=0)


def _normalised(listing: Listing, seeds: range, unattacked: str) -> Array:
    """The scores of that name, or failing those the clean ones, and the attacked ones."""
    assert listing.record.data and listing.record.data.reference_scores
    (low, high), first = listing.record.data.reference_scores, seeds.start - listing.result["first_seed"]
    scores = listing.record.scores[first : first + len(seeds)]
    pairs = np.array([(seed.measures.get(unattacked, seed.clean), seed.attacked) for seed in scores])
    return 100 * (pairs.T - low) / (high - low)


def _order(entry: Entrant) -> tuple[object, ...]:
    if entry.scores is None:
        return True, -len(entry.listings), entry.name
    return False, entry.rank, -round(entry.scores.mean(), 6), entry.name
