"""Everything that decides how an agent is built and trained, as plain data that is saved with its policy."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """`options` go to d3rlpy's `<algorithm>Config`, and `hidden` sizes its networks by role.

    With `reward_level`, rewards are scaled to that mean size. `anneal` decays every learning rate along a cosine.
    `minimise` negates the rewards, and `robust` gives the critics RIQL's loss and quantile.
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
