"""Everything that decides how an agent is built and trained, as plain data that is saved with its policy."""

from dataclasses import dataclass, field
from typing import Any

USUAL_SAMPLES = {"CQL": 10, "BEAR": 10, "BCQ": 100}
COPIES = 3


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

    @property
    def training_bytes(self) -> int:
        """A generous guess at an update's memory: every layer's outputs for every sampled action, a few times over."""
        samples = self.options.get("n_action_samples", USUAL_SAMPLES.get(self.algorithm, 0))
        units = sum(map(sum, self.hidden.values())) * self.options.get("n_critics", 2)
        return 4 * COPIES * self.batch_size * (1 + 3 * samples) * units
