"""Equivalent forms of a few operations, which the compiler turns into faster code for small networks."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def layer_norm(inputs: Tensor, shape: list[int], weight: Tensor, bias: Tensor, epsilon: float) -> tuple[Tensor, ...]:
    """Two plain means: the compiler's own form, Welford's running variance, divides at every element."""
    mean = inputs.mean(-1, keepdim=True)
    centred = inputs - mean
    scale = ((centred * centred).mean(-1, keepdim=True) + epsilon).rsqrt()
    return centred * scale * weight + bias, mean, scale


def matrix_product(left: Tensor, right: Tensor) -> Any:
    """A product with a single row or column, as a critic's last layer makes, fuses with its neighbours."""
    if left.shape[1] == 1:
        return left * right
    if right.shape[1] == 1:
        return (left * right.t()).sum(1, keepdim=True)
    return NotImplemented


def linear(bias: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """Added apart, the bias fuses with the activation and is not first copied into every row."""
    product = matrix_product(left, right)
    return (left @ right if product is NotImplemented else product) + bias


REWRITES: dict[Any, Callable[..., Any]] = {
    aten.native_layer_norm.default: layer_norm,
    aten.mm.default: matrix_product,
    aten.addmm.default: linear,
    aten.copy.default: lambda target, source, *_: source.expand_as(target),
}
