"""Learners whose policy climbs the critic while it is held near the logged actions."""

from dataclasses import dataclass, replace
from typing import Literal

from benchmark_plugins.learners.algorithms.bases import DISCRETE_Q, FAST_TARGET, QUICK_RATES, ActorCritic, large, small
from benchmark_plugins.learners.recipe import Layers


@dataclass(frozen=True, kw_only=True)
class WithImitator(ActorCritic):
    imitator_hidden: Layers | None = None
    imitator_learning_rate: float | None = None
    lam: float | None = None
    n_action_samples: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.lam or 0) > 1:
            raise ValueError("lam must be at most 1")


@dataclass(frozen=True, kw_only=True)
class BEAR(WithImitator):
    """Bootstrapping error accumulation reduction: keep the policy on the data's support."""

    temp_learning_rate: float | None = None
    alpha_learning_rate: float | None = None
    initial_temperature: float | None = None
    initial_alpha: float | None = None
    alpha_threshold: float | None = None
    n_target_samples: int | None = None
    n_mmd_action_samples: int | None = None
    mmd_kernel: Literal["laplacian", "gaussian"] | None = None
    mmd_sigma: float | None = None
    vae_kl_weight: float | None = None
    warmup_steps: int | None = None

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
    maze = quick.changed(tau=0.2, alpha_threshold=0.25)
    mixed = quick.changed(tau=FAST_TARGET, alpha_threshold=0.3)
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


@dataclass(frozen=True, kw_only=True)
class BCQ(WithImitator):
    """Batch-constrained Q-learning: choose among actions like the logged ones."""

    update_actor_interval: int | None = None
    action_flexibility: float | None = None
    rl_start_step: int | None = None
    beta: float | None = None
    target_update_interval: int | None = None
    share_encoder: bool | None = None

    quick = small("BCQ", **QUICK_RATES, imitator_learning_rate=3e-3, n_action_samples=2, action_flexibility=0.02)
    maze = quick.changed(tau=0.1, action_flexibility=0.05)
    mixed = quick.changed(tau=FAST_TARGET, action_flexibility=0.3)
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
    discrete_only = ("target_update_interval", "share_encoder")
    continuous_only = (
        "actor_learning_rate",
        "tau",
        "imitator_hidden",
        "imitator_learning_rate",
        "lam",
        "n_action_samples",
        "update_actor_interval",
        "rl_start_step",
    )
    seconds_an_update = 1.3e-3, 0.5


@dataclass(frozen=True, kw_only=True)
class TD3(ActorCritic):
    target_smoothing_sigma: float | None = None
    target_smoothing_clip: float | None = None
    update_actor_interval: int | None = None


@dataclass(frozen=True)
class TD3PlusBC(TD3):
    """TD3 with a behaviour-cloning term."""

    alpha: float | None = None

    quick = small("TD3PlusBC", **QUICK_RATES, alpha=0.5, update_actor_interval=2)
    maze = quick.changed(tau=0.3, alpha=50)  # its targets move only with the actor, at every other update
    mixed = quick.changed(tau=0.1, alpha=2.5)
    paper = large("TD3PlusBC", 256, [256, 256])
    seconds_an_update = 6e-4, 0.007


@dataclass(frozen=True, kw_only=True)
class ReBRAC(TD3):
    """TD3+BC with the cloning penalty in the critic's target too."""

    actor_beta: float | None = None
    critic_beta: float | None = None

    quick = small("ReBRAC", **QUICK_RATES, actor_beta=0.3, critic_beta=0.01, update_actor_interval=2)
    maze = quick.changed(tau=0.3, actor_beta=0.01, critic_beta=0)
    mixed = quick.changed(tau=0.1, actor_beta=0.1)
    paper = replace(large("ReBRAC", 1024, [256, 256, 256]), critic_layer_norm=True)
    seconds_an_update = 6e-4, 0.03
