"""All that changes while an agent trains, as tensors that a trace can follow and one vector can hold."""

import math
from dataclasses import fields
from typing import Any

import torch
from d3rlpy.optimizers import OptimizerWrapper
from torch import Tensor

from benchmark_plugins.learners.agent import Agent


class TensorAdam:
    """torch's Adam and cosine schedule, with no Python number that a trace would freeze."""

    def __init__(self, wrapper: OptimizerWrapper) -> None:
        (group,) = wrapper.optim.param_groups
        self.parameters: list[Tensor] = group["params"]
        self.betas, self.epsilon = group["betas"], group["eps"]
        self.sizes = [parameter.numel() for parameter in self.parameters]
        self.mean, self.square = torch.zeros(sum(self.sizes)), torch.zeros(sum(self.sizes))
        self.count, self.rate = torch.zeros(1), torch.tensor([group["lr"]])
        self.pace = torch.tensor([math.pi / wrapper._lr_scheduler.T_max if wrapper._lr_scheduler else 0.0])

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        first, second = self.betas
        gradient = torch.cat([parameter.grad.flatten() for parameter in self.parameters])  # type: ignore[union-attr]
        rate = self.rate * (1 + torch.cos(self.pace * self.count)) / 2
        self.count.add_(1)
        self.mean.copy_(first * self.mean + (1 - first) * gradient)
        self.square.copy_(second * self.square + (1 - second) * gradient * gradient)
        first_bias, second_bias = (-torch.expm1(self.count * math.log(beta)) for beta in self.betas)
        change = rate / first_bias * self.mean / (self.square.sqrt() / second_bias.sqrt() + self.epsilon)
        for parameter, part in zip(self.parameters, change.split(self.sizes), strict=True):
            parameter.sub_(part.view_as(parameter))


class State:
    """Takes over the agent's optimisers, so that its weights and their moments can be read and written as one."""

    def __init__(self, agent: Agent) -> None:
        modules: Any = agent.algorithm.impl.modules
        self.tensors: list[Tensor] = list(agent.networks.parameters())
        for wrapper in (getattr(modules, field.name) for field in fields(modules)):
            if isinstance(wrapper, OptimizerWrapper):
                adam = TensorAdam(wrapper)
                wrapper.step, wrapper.zero_grad = adam.step, adam.zero_grad
                self.tensors += [adam.mean, adam.square, adam.count, adam.rate, adam.pace]
        self._sizes = [tensor.numel() for tensor in self.tensors]

    def pack(self, tensors: list[Tensor]) -> Tensor:
        return torch.cat([tensor.detach().flatten() for tensor in tensors])

    def unpack(self, vector: Tensor) -> list[Tensor]:
        pieces = vector.split(self._sizes)
        return [piece.view(tensor.shape) for piece, tensor in zip(pieces, self.tensors, strict=True)]

    def read(self) -> Tensor:
        return self.pack(self.tensors)

    @torch.no_grad()
    def write(self, vector: Tensor) -> None:
        for tensor, values in zip(self.tensors, self.unpack(vector), strict=True):
            tensor.copy_(values)
