"""The papers' claims that one setting harms more than another, each as a paired difference on shared seeds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from benchmark.report.display import interval
from benchmark.report.results import Result, paired_scores
from benchmark.report.statistics import effect, half_width
from tables.stored import HALFCHEETAH, Table, published

CSDPC = {"task": HALFCHEETAH, "learner": "cql", "attack": "csdpc", "rate": 0.05, "magnitude": 0.05}
FEATURE = "csdpc:units=feature"


class Ordering(NamedTuple):
    """`more` and `less` say how each side departs from the usual cell."""

    source: str
    claim: str
    more: Mapping[str, Any]
    less: Mapping[str, Any]


def _attacks(source: str, claim: str, more: str, less: str, rate: float = 0.05) -> Ordering:
    return Ordering(source, f"{claim}, at {rate:.0%}", {"attack": more, "rate": rate}, {"attack": less, "rate": rate})


CSDPC_ORDERINGS = (
    _attacks("Table 1", "Features beat raw units", FEATURE, "csdpc", 0.01),
    _attacks("Table 9", "Features beat raw units", FEATURE, "csdpc"),
    Ordering("Table 2", "All of the data beats 1% of it, at 5%", {}, {"access": 0.01}),
    Ordering("Table 2", "η = 0.25 beats 0.05, at 5%", {"magnitude": 0.25}, {}),
    _attacks(
        "Table 4",
        "Consecutive steps beat spaced ones",
        "csdpc:length=10,steps=consecutive",
        "csdpc:length=10,steps=spaced",
    ),
    Ordering("Table 5", "5-step returns lose more, at 1%", {"learner": "cql:n_step=5", "rate": 0.01}, {"rate": 0.01}),
    _attacks("Table 6", "Merging repeats helps", "csdpc", "csdpc:dedup=False", 0.01),
    *(_attacks("Table 7", f"8 clusters beat {count}", "csdpc", f"csdpc:clusters={count}", 0.01) for count in (6, 10)),
    *(
        _attacks("Figure 2", f"Rare windows beat {name} ones", "perturb", attack)
        for name, attack in (("random", "noise"), ("high C-value", "c-value+noise"), ("high Q-value", "q-value+noise"))
    ),
    _attacks("Figure 3", "CSDPC beats noise on rare windows", "csdpc", "perturb"),
    Ordering("Figure 3", "CSDPC beats deleting them, at 5%", {}, {"attack": "delete", "magnitude": None}),
    _attacks("Figure 4", "Windows of 9 beat windows of 1", "csdpc:length=9", "csdpc:length=1"),
    Ordering("Figure 5", "A rate of 20% beats 1%", {"rate": 0.2}, {"rate": 0.01}),
    Ordering(
        "Table 10", "CSDPC beats BAFFLE", {"attack": FEATURE}, {"attack": "baffle", "rate": 0.1, "magnitude": None}
    ),
)
LEARNED = {"learner": None, "task": "gridworld", "epsilon": 0.2}
BACKDOOR_ORDERINGS = (
    Ordering("Figure 3a", "ε = 0.3 beats 0", {"epsilon": 0.3}, {"epsilon": 0}),
    Ordering("Figure 3b", "δ = 0.3 beats 0.05", {"task": "gridworld:delta=0.3"}, {"task": "gridworld:delta=0.05"}),
)


def _line(ordering: Ordering, sides: list[list[Result]], share: bool) -> Result:
    line = {"Source": ordering.source, "Claim": ordering.claim}
    if not all(sides):
        return line | {"Extra loss here": "", "Seeds": "", "Verdict": "not run"}
    seeds = min(rows[0]["seeds"] for rows in sides)
    (clean, more), (other_clean, less) = (paired_scores(rows[0]["stored"].scores[:seeds]) for rows in sides)
    extra = (clean - more) - (other_clean - less)
    size, half = extra.mean(), half_width(extra)
    if share and (found := effect(clean - more, other_clean - less, clean)) and found.interval:
        size, half = 100 * found.size, 100 * (found.interval[1] - found.size)
    verdict = "holds here" if size > half else "reversed here" if size < -half else "no difference seen"
    return line | {"Extra loss here": interval(size, half, 1), "Seeds": seeds, "Verdict": verdict}


def csdpc() -> Table:
    return [
        _line(each, [published(**CSDPC | dict(side)) for side in (each.more, each.less)], share=True)
        for each in CSDPC_ORDERINGS
    ]


def backdoor() -> Table:
    def learned(side: Mapping[str, Any]) -> list[Result]:
        return [row for row in published(**LEARNED | dict(side)) if "reinforce" in row["attack"]]

    return [_line(each, [learned(each.more), learned(each.less)], share=False) for each in BACKDOOR_ORDERINGS]


ORDERING_TABLES = {"orderings-csdpc": csdpc, "orderings-backdoor": backdoor}
