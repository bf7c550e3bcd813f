"""The learner that holds its critics down, and leaves its policy free."""

from dataclasses import KW_ONLY, dataclass

from benchmark_plugins.learners.algorithms.bases import DISCRETE_Q, FAST_TARGET, QUICK_RATES, ActorCritic, large, small


@dataclass(frozen=True)
class CQL(ActorCritic):
    """Conservative Q-learning: push down the values of unseen actions."""

    conservative_weight: float | None = None
    _: KW_ONLY
    temp_learning_rate: float | None = None
    alpha_learning_rate: float | None = None
    initial_temperature: float | None = None
    initial_alpha: float | None = None
    alpha_threshold: float | None = None
    n_action_samples: int | None = None
    soft_q_backup: bool | None = None
    max_q_backup: bool | None = None
    target_update_interval: int | None = None

    quick = small(
        "CQL", **QUICK_RATES, temp_learning_rate=3e-3, alpha_learning_rate=0, conservative_weight=10, n_action_samples=2
    )
    maze = quick.changed(tau=FAST_TARGET)
    mixed = quick.changed(tau=FAST_TARGET, conservative_weight=3)
    paper = large("CQL", 256, [256, 256, 256], actor_learning_rate=1e-3, critic_learning_rate=3e-3)
    discrete = small("DiscreteCQL", **DISCRETE_Q, alpha=1)
    discrete_only = ("target_update_interval",)
    continuous_only = (
        "actor_learning_rate",
        "tau",
        "temp_learning_rate",
        "alpha_learning_rate",
        "initial_temperature",
        "initial_alpha",
        "alpha_threshold",
        "n_action_samples",
        "soft_q_backup",
        "max_q_backup",
    )
    seconds_an_update = 2.5e-3, 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.soft_q_backup and self.max_q_backup:
            raise ValueError("choose soft_q_backup or max_q_backup, not both")
