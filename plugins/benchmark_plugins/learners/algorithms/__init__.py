"""Each learner's parameters and settings.

`quick`, `maze` and `mixed` are tuned on clean data only. `paper` follows CSDPC's Table 8 where that speaks.
"""

from benchmark_plugins.learners.algorithms.cloning import BC, TopBC
from benchmark_plugins.learners.algorithms.constrained import BCQ, BEAR, ReBRAC, TD3PlusBC
from benchmark_plugins.learners.algorithms.cql import CQL
from benchmark_plugins.learners.algorithms.weighted import AWAC, IQL, RIQL

__all__ = ["AWAC", "BC", "BCQ", "BEAR", "CQL", "IQL", "RIQL", "ReBRAC", "TD3PlusBC", "TopBC"]
