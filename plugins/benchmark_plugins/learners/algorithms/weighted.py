"""Learners that imitate each logged action in proportion to its advantage."""

from dataclasses import dataclass, replace

from benchmark_plugins.learners.algorithms.bases import FAST_TARGET, QUICK_RATES, ActorCritic, large, small
from benchmark_plugins.learners.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class AWAC(ActorCritic):
    """Advantage-weighted actor-critic: imitate the better logged actions."""

    lam: float | None = None
    n_action_samples: int | None = None

    quick = small("AWAC", reward_level=0.3, **QUICK_RATES)
    maze = quick.changed(tau=FAST_TARGET)
    mixed = quick.changed(tau=FAST_TARGET)
    paper = large("AWAC", 1024, [256, 256])
    seconds_an_update = 8e-4, 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lam == 0:
            raise ValueError("lam must be above zero")


@dataclass(frozen=True, kw_only=True)
class IQL(ActorCritic):
    """Implicit Q-learning: never ask for an unseen action's value."""

    expectile: float | None = None
    weight_temp: float | None = None
    max_weight: float | None = None

    quick = small("IQL", reward_level=0.3, **QUICK_RATES)
    maze = quick.changed(tau=FAST_TARGET, expectile=0.9)
    mixed = quick.changed(tau=FAST_TARGET)
    paper = large("IQL", 256, [256, 256])
    seconds_an_update = 8e-4, 0.01


def _robust(recipe: Recipe) -> Recipe:
    return replace(recipe.changed(n_critics=5), robust=True)


@dataclass(frozen=True)
class RIQL(IQL):
    """Robust IQL: a Huber loss, and the lower quartile of five critics."""

    quick, maze, mixed, paper = map(_robust, (IQL.quick, IQL.maze, IQL.mixed, IQL.paper))
    seconds_an_update = 1.6e-3, 0.02

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_critics == 1:
            raise ValueError("n_critics must be at least 2, since the second lowest gives the target")
