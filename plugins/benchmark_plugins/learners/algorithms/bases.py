"""What the learners' settings and parameters have in common."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from benchmark_plugins.learners.adapter import D3rlpyLearner
from benchmark_plugins.learners.recipe import ROLES, Layers, Recipe

QUICK_UPDATES = 10_000
PAPER_UPDATES = 500_000
QUICK_RATES: dict[str, Any] = {"actor_learning_rate": 3e-3, "critic_learning_rate": 3e-3}
DISCRETE_Q: dict[str, Any] = {"learning_rate": 3e-3, "target_update_interval": 100}
FAST_TARGET = 0.05  # at d3rlpy's 0.005, 10,000 updates carry a reward back only about 50 steps


def small(algorithm: str, *, reward_level: float = 1.0, **options: Any) -> Recipe:
    hidden = {role: [64, 64] for role in ROLES}
    return Recipe(
        algorithm, QUICK_UPDATES, 128, hidden, options, critic_layer_norm=True, anneal=True, reward_level=reward_level
    )


def large(algorithm: str, batch_size: int, layers: list[int], **options: Any) -> Recipe:
    hidden = {"actor": layers, "critic": layers, "value": layers, "imitator": [750, 750]}
    return Recipe(algorithm, PAPER_UPDATES, batch_size, hidden, options)


@dataclass(frozen=True)
class ActorCritic(D3rlpyLearner):
    actor_learning_rate: float | None = None
    critic_learning_rate: float | None = None
    _: KW_ONLY
    critic_hidden: Layers | None = None
    reward_level: float | None = None
    gamma: float | None = None
    tau: float | None = None
    n_critics: int | None = None
