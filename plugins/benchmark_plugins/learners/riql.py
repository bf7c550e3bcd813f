"""What RIQL (Yang et al., 2024) changes in d3rlpy's IQL. Observations are standardised for every learner already."""

from typing import Any

import torch
from torch import Tensor

HUBER_WIDTH = 1.0


def make_robust(impl: Any) -> None:
    critics, targets = impl._q_func_forwarder, impl._targ_q_func_forwarder
    expected = targets.compute_expected_q

    def huber_error(
        observations: Tensor, actions: Tensor, rewards: Tensor, target: Tensor, terminals: Tensor, gamma: Tensor
    ) -> Tensor:
        values = critics.compute_expected_q(observations, actions, "none")
        miss = (values - (rewards + gamma * target * (1 - terminals))).abs()
        near = miss.clamp(max=HUBER_WIDTH)
        # Twice the usual Huber loss, so that small errors weigh what d3rlpy's squared ones do.
        return (near * (2 * miss - near)).mean(dim=1).sum()

    critics.compute_error = huber_error
    targets.compute_expected_q = lambda observations, actions, _: second_lowest(expected(observations, actions, "none"))


def second_lowest(values: Tensor) -> Tensor:
    """Of five values, that is the 0.25 quantile. Unlike a sort, these comparisons compile into one loop."""
    lowest, second = torch.minimum(values[0], values[1]), torch.maximum(values[0], values[1])
    for value in values[2:]:
        lowest, second = torch.minimum(lowest, value), torch.minimum(second, torch.maximum(lowest, value))
    return second
