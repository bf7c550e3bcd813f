"""What both solvers return."""

from typing import NamedTuple

import numpy as np

from benchmark import Array, Findings, ModeTrigger


class Backdoor(NamedTuple):
    policy: Array
    trigger: ModeTrigger
    findings: Findings = Findings()


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
