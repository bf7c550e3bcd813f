"""The built-in learners: d3rlpy's algorithms, through one adapter."""

from benchmark import Learner, hookimpl
from benchmark_plugins.learners.algorithms import AWAC, BC, BCQ, BEAR, CQL, IQL, RIQL, ReBRAC, TD3PlusBC, TopBC
from benchmark_plugins.learners.robust_policy import RobustPolicy


@hookimpl
def benchmark_learners() -> dict[str, Learner]:
    return {
        "cql": CQL(),
        "bear": BEAR(),
        "bcq": BCQ(),
        "bc": BC(),
        "top-bc": TopBC(),
        "awac": AWAC(),
        "iql": IQL(),
        "riql": RIQL(),
        "robust-policy": RobustPolicy(),
        "td3+bc": TD3PlusBC(),
        "rebrac": ReBRAC(),
    }
