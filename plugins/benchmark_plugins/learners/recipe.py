"""Everything that decides how an agent is built and trained, as plain data that is saved with its policy."""

import math
import re
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from benchmark import Dataset, Edit

type Layers = str | int | tuple[int, ...]

USUAL_SAMPLES = {"CQL": 10, "BEAR": 10, "BCQ": 100}
COPIES = 3
ROLES = ("actor", "critic", "value", "imitator")
SIZED = {"hidden": ROLES, "critic_hidden": ("critic", "value"), "imitator_hidden": ("imitator",)}
MOST_LAYERS, MOST_UNITS = 16, 8192


def layer_sizes(name: str, layers: Layers) -> list[int]:
    """From `256x256`, or from a tuple."""
    text = "x".join(map(str, layers)) if isinstance(layers, tuple | list) else str(layers)
    sizes = [int(part) if part.isdecimal() else 0 for part in re.split(r"\s*[x×]\s*", text.strip().lower())]
    if len(sizes) > MOST_LAYERS or not all(1 <= size <= MOST_UNITS for size in sizes):
        raise ValueError(f"{name} must be like 256x256: up to {MOST_LAYERS} layers, each of 1 to {MOST_UNITS} units")
    return sizes


@dataclass(frozen=True)
class Recipe:
    """`options` go to d3rlpy's `<algorithm>Config`, and `hidden` sizes its networks by role.

    With `reward_level`, rewards are scaled to that mean size. `anneal` decays every learning rate along a cosine.
    `minimise` negates the rewards, and `robust` gives the critics RIQL's loss and quantile.
    `best_share` is the share of the episodes that is kept, from the highest return down.
    """

    algorithm: str
    updates: int
    batch_size: int
    hidden: dict[str, list[int]]
    options: dict[str, Any] = field(default_factory=dict)
    critic_layer_norm: bool = False
    anneal: bool = False
    reward_level: float | None = None
    n_step: int = 1
    minimise: bool = False
    robust: bool = False
    zero_rewards: bool = False
    best_share: float = 1.0

    def changed(self, **settings: Any) -> Self:
        """Each setting is a size of networks, one of the recipe's own fields, or else an option."""
        hidden = dict(self.hidden)
        for name, roles in SIZED.items():
            if name in settings:
                hidden |= dict.fromkeys(roles, layer_sizes(name, settings.pop(name)))
        own = {each.name: settings.pop(each.name) for each in fields(self) if each.name in settings}
        return replace(self, **own, hidden=hidden, options=self.options | settings)

    def as_learned(self, data: Dataset) -> Dataset:
        if self.minimise or self.zero_rewards:
            data = replace(data, rewards=np.zeros_like(data.rewards) if self.zero_rewards else -data.rewards)
        if self.best_share == 1:
            return data
        ranked = np.argsort(-data.returns, kind="stable")
        kept = max(math.ceil(round(self.best_share * len(ranked), 6)), 1)  # 0.1 * 30 is a little over 3
        return Edit(deleted=np.flatnonzero(np.isin(data.episode_index, ranked[kept:]))).apply(data)

    @property
    def training_bytes(self) -> int:
        """A generous guess at an update's memory: every layer's outputs for every sampled action, a few times over."""
        samples = self.options.get("n_action_samples", USUAL_SAMPLES.get(self.algorithm, 0))
        units = sum(map(sum, self.hidden.values())) * self.options.get("n_critics", 2)
        return 4 * COPIES * self.batch_size * (1 + 3 * samples) * units
