"""Where we overrule how torch's compiler turns an operation into code."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch._inductor.ir import TensorBox
from torch._inductor.lowering import lowerings, permute
from torch._inductor.mkldnn_ir import LinearUnary

aten = torch.ops.aten

# Below these, oneDNN's cost for each call outweighs its gain.
FEWEST_OUTPUTS = 2**14
FEWEST_TERMS = 100


def product_in_onednn(usual: Callable[..., Any], left: TensorBox, right: TensorBox) -> Any:
    """MKL, the usual library, leaves AVX-512 unused on AMD's processors, where oneDNN is twice as fast."""
    (rows, terms), (_, columns) = left.get_size(), right.get_size()
    if rows * columns < FEWEST_OUTPUTS or terms < FEWEST_TERMS:
        return usual(left, right)
    return TensorBox.create(LinearUnary.create(left, permute(right, [1, 0]), None, "none", [], ""))


def scalar_once(usual: Callable[..., Any], *operands: Any) -> Any:
    """Left to itself, the compiler works out Adam's step size again inside the loop over the weights."""
    result = usual(*operands)
    if result.get_numel() == 1:
        result.realize()
    return result


def faster_lowerings() -> AbstractContextManager[object]:
    rules: dict[Any, Callable[..., Any]] = dict.fromkeys([aten.div.Tensor, aten.sqrt.default], scalar_once)
    if torch.backends.cpu.get_cpu_capability() == "AVX512":
        rules[aten.mm.default] = product_in_onednn
    return patch.dict(lowerings, {operation: partial(rule, lowerings[operation]) for operation, rule in rules.items()})
