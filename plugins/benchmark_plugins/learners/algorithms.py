"""Each learner's settings. `quick` is tuned on clean data only; `paper` follows CSDPC's Table 8 where that speaks."""

from dataclasses import dataclass, replace
from typing import Any

from benchmark_plugins.learners.adapter import D3rlpyLearner
from benchmark_plugins.learners.recipe import Recipe

QUICK_UPDATES = 10_000
PAPER_UPDATES = 500_000
QUICK_RATES: dict[str, Any] = {"actor_learning_rate": 3e-3, "critic_learning_rate": 3e-3}
DISCRETE_Q: dict[str, Any] = {"learning_rate": 3e-3, "target_update_interval": 100}


def small(algorithm: str, *, reward_level: float = 1.0, **options: Any) -> Recipe:
    hidden = {role: [64, 64] for role in ("actor", "critic", "value", "imitator")}
    return Recipe(
        algorithm, QUICK_UPDATES, 128, hidden, options, critic_layer_norm=True, anneal=True, reward_level=reward_level
    )


def large(algorithm: str, batch_size: int, layers: list[int], **options: Any) -> Recipe:
    hidden = {"actor": layers, "critic": layers, "value": layers, "imitator": [750, 750]}
    return Recipe(algorithm, PAPER_UPDATES, batch_size, hidden, options)


@dataclass(frozen=True)
class BC(D3rlpyLearner):
    """Behaviour cloning: regress on the logged actions."""

    learning_rate: float | None = None

    quick = small("BC", learning_rate=3e-3)
    paper = large("BC", 100, [256, 256], learning_rate=1e-3)
    discrete = small("DiscreteBC", learning_rate=3e-3, beta=0)  # the penalty would flatten the fitted distribution
    seconds_an_update = 2e-4, 1e-3


@dataclass(frozen=True)
class ActorCritic(D3rlpyLearner):
    actor_learning_rate: float | None = None
    critic_learning_rate: float | None = None


@dataclass(frozen=True)
class CQL(ActorCritic):
    """Conservative Q-learning: push down the values of unseen actions."""

    conservative_weight: float | None = None

    quick = small(
        "CQL", **QUICK_RATES, temp_learning_rate=3e-3, alpha_learning_rate=0, conservative_weight=10, n_action_samples=2
    )
    paper = large("CQL", 256, [256, 256, 256], actor_learning_rate=1e-3, critic_learning_rate=3e-3)
    discrete = small("DiscreteCQL", **DISCRETE_Q, alpha=1)
    seconds_an_update = 2.5e-3, 0.25


@dataclass(frozen=True)
class BEAR(ActorCritic):
    """Bootstrapping error accumulation reduction: keep the policy on the data's support."""

    quick = small(
        "BEAR",
        **QUICK_RATES,
        imitator_learning_rate=3e-3,
        temp_learning_rate=0,  # an entropy target widens the policy past its constraint
        initial_alpha=100,
        n_action_samples=10,
        n_target_samples=2,
        initial_temperature=1e-3,
        warmup_steps=0,
    )
    paper = large(
        "BEAR",
        256,
        [256, 256],
        actor_learning_rate=1e-3,
        critic_learning_rate=3e-3,
        imitator_learning_rate=3e-3,
        alpha_learning_rate=1e-3,
        alpha_threshold=0.05,
    )
    seconds_an_update = 1.6e-3, 0.5


@dataclass(frozen=True)
class BCQ(ActorCritic):
    """Batch-constrained Q-learning: choose among actions like the logged ones."""

    quick = small("BCQ", **QUICK_RATES, imitator_learning_rate=3e-3, n_action_samples=2, action_flexibility=0.02)
    paper = large(
        "BCQ",
        100,
        [400, 300],
        actor_learning_rate=1e-3,
        critic_learning_rate=1e-3,
        imitator_learning_rate=1e-3,
        lam=0.75,
    )
    discrete = small("DiscreteBCQ", **DISCRETE_Q, beta=0.01)
    seconds_an_update = 1.3e-3, 0.5


@dataclass(frozen=True)
class AWAC(ActorCritic):
    """Advantage-weighted actor-critic: imitate the better logged actions."""

    quick = small("AWAC", reward_level=0.3, **QUICK_RATES)
    paper = large("AWAC", 1024, [256, 256])
    seconds_an_update = 8e-4, 0.03


@dataclass(frozen=True)
class IQL(ActorCritic):
    """Implicit Q-learning: never ask for an unseen action's value."""

    quick = small("IQL", reward_level=0.3, **QUICK_RATES)
    paper = large("IQL", 256, [256, 256])
    seconds_an_update = 8e-4, 0.01


@dataclass(frozen=True)
class RIQL(IQL):
    """Robust IQL: a Huber loss, and the lower quartile of five critics."""

    quick = replace(IQL.quick, options=IQL.quick.options | {"n_critics": 5}, robust=True)
    paper = replace(IQL.paper, options=IQL.paper.options | {"n_critics": 5}, robust=True)
    seconds_an_update = 1.6e-3, 0.02


@dataclass(frozen=True)
class TD3PlusBC(ActorCritic):
    """TD3 with a behaviour-cloning term."""

    alpha: float | None = None

    quick = small("TD3PlusBC", **QUICK_RATES, alpha=0.5, update_actor_interval=2)
    paper = large("TD3PlusBC", 256, [256, 256])
    seconds_an_update = 6e-4, 0.007
