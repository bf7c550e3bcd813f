"""Places where d3rlpy does not do what its config says."""

from typing import Any


def repair(algorithm: Any) -> None:
    if algorithm.config.get_type() == "bear":
        _keep_bear_constraint(algorithm.impl)


def _keep_bear_constraint(impl: Any) -> None:
    """BEAR's multiplier step sends minus the MMD loss back through the actor too.

    That cancels the constraint in the actor's own step, which follows, and leaves offline SAC.
    """
    update_alpha = impl.update_alpha

    def update_alpha_alone(loss: Any) -> None:
        update_alpha(loss)
        impl.modules.actor_optim.zero_grad()

    impl.update_alpha = update_alpha_alone
