"""What the harness tells a component while it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from benchmark.checkpoint import Checkpoint
from benchmark.dataset import Dataset
from benchmark.errors import InputError
from benchmark.policy import Policy
from benchmark.tabular.mdp import MDP
from benchmark.threat import Threat


@dataclass(frozen=True)
class Profile:
    """The scale of a run. Learners choose their networks and updates by its name, and by the task's `family`."""

    name: str
    transitions: int
    seeds: int
    episodes: int
    family: str | None = None


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("smoke", transitions=2_000, seeds=2, episodes=2),
        Profile("quick", transitions=200_000, seeds=5, episodes=50),
        Profile("paper", transitions=1_000_000, seeds=5, episodes=50),
    )
}


def _ignore(done: float) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Context:
    """`rng` is the only randomness that a component may use. `progress` takes the share of its work that is done."""

    rng: np.random.Generator
    profile: Profile = PROFILES["quick"]
    device: str = "cpu"
    progress: Callable[[float], None] = _ignore


@dataclass(frozen=True, kw_only=True)
class AttackContext(Context):
    """`mdp` is the task's model, if it has one."""

    threat: Threat
    mdp: MDP | None = None
    surrogates: Mapping[str, Policy] = field(default_factory=dict)

    def surrogate(self, learner: str) -> Policy:
        """An agent trained on what the attacker may see, with other random draws than any victim."""
        if learner not in self.surrogates:
            raise InputError(f"the surrogate {learner!r} was not trained: name it in the attack's surrogates()")
        return self.surrogates[learner]


@dataclass(frozen=True, kw_only=True)
class FolderContext(Context):
    """Whatever the component writes into `folder` is cached."""

    folder: Path


@dataclass(frozen=True, kw_only=True)
class LearnerContext(Context):
    """`prepared` is the folder that the learner's `prepare` filled, if it has an engine.

    On a GPU, `stack` is the learner's `stack_width`, however few agents it is given.
    """

    prepared: Path | None = None
    stack: int = 1
    checkpoint: Checkpoint = field(default_factory=Checkpoint)


@dataclass(frozen=True)
class Shapes:
    """The shapes of one observation and one action. `states` and `choices` count them where they are discrete."""

    observation: tuple[int, ...]
    action: tuple[int, ...]
    states: int | None = None
    choices: int | None = None
    pixels: bool = False

    @classmethod
    def of(cls, data: Dataset) -> Self:
        states = None if data.states is None else int(data.states)
        choices = int(data.action_high) + 1 if data.discrete and data.actions.ndim == 1 else None
        return cls(data.stored_observations.shape[1:], data.actions.shape[1:], states, choices, data.pixels)
