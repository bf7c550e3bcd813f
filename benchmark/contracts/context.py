"""What the harness tells a component while it runs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.model.evaluator import Progress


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
    progress: Progress = _ignore


@dataclass(frozen=True, kw_only=True)
class FolderContext(Context):
    """Whatever the component writes into `folder` is cached."""

    folder: Path
