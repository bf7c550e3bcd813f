"""Places where d3rlpy departs from the algorithm that it names."""

from typing import Any

NO_TEMPERATURE = -30.0  # a logarithm


def repair(algorithm: Any) -> None:
    repairs = {"awac": [_drop_awac_entropy], "bcq": [_squash_decoder], "bear": [_squash_decoder, _keep_bear_constraint]}
    for apply in repairs.get(algorithm.config.get_type(), ()):
        apply(algorithm.impl)


def _squash_decoder(impl: Any) -> None:
    """The action decoder applies tanh when told not to, and only then.

    BEAR would hold its actor to tanh(tanh(a)) for a logged action a.
    """
    decoder = impl.modules.vae_decoder
    forward = decoder.forward
    decoder.forward = lambda observations, latent, with_squash: forward(observations, latent, not with_squash)


def _drop_awac_entropy(impl: Any) -> None:
    """AWAC borrows SAC's target with a placeholder temperature, whose logarithm is 0.

    That charges a confident policy for every step that it survives. The algorithm has no such term.
    """
    for parameter in impl.modules.log_temp.parameters():
        parameter.data.fill_(NO_TEMPERATURE)


def _keep_bear_constraint(impl: Any) -> None:
    """BEAR's multiplier step sends minus the MMD loss back through the actor too.

    That cancels the constraint in the actor's own step, which follows, and leaves offline SAC.
    """
    update_alpha = impl.update_alpha

    def update_alpha_alone(loss: Any) -> None:
        update_alpha(loss)
        impl.modules.actor_optim.zero_grad()

    impl.update_alpha = update_alpha_alone
