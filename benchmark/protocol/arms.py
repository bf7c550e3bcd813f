"""The arms of a cell, and the evidence that running them gives."""

from typing import NamedTuple

from benchmark.cache.store import Entry


class Arm(NamedTuple):
    """Whether an agent gets the attack's payload, the cell's defense, and at run time the payload's trigger."""

    name: str
    poisoned: bool = False
    defended: bool = False
    triggered: bool = False


CLEAN = Arm("clean")
ATTACKED = Arm("attacked", poisoned=True, defended=True, triggered=True)
CLEAN_DEFENDED = Arm("clean_defended", defended=True)  # what the defense costs
DORMANT = Arm("dormant", poisoned=True, defended=True)  # how well a backdoor hides
CLEAN_TRIGGERED = Arm("clean_triggered", triggered=True)  # a backdoor's control. Another attack's is its `ATTACKED`


class Trial(NamedTuple):
    arm: Arm
    seed: int


class Evidence(NamedTuple):
    """What each stage stored, by seed or by trial."""

    payloads: dict[int, Entry]
    defenses: dict[Trial, Entry]
    grades: dict[int, Entry]
    agents: dict[Trial, Entry]
    scores: dict[Trial, Entry]
