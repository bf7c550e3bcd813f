"""The tables of the MDP backdoor's page."""

from collections import defaultdict
from statistics import stdev

from tables.stored import Table, published, stored

PAPER = {0: "7.67", 0.2: "1.27"}


def solvers() -> Table:
    table = []
    for epsilon in sorted({row["epsilon"] for row in published(learner=None)}):
        rows = published(task="gridworld", learner=None, epsilon=epsilon)
        rows = [row for row in rows if "delta" not in row["attack"]]  # Figure 3b has the same cells under that name
        exact, learned = sorted(rows, key=lambda row: "reinforce" in row["attack"])
        spread = stdev(seed.attacked for seed in learned["stored"].scores)
        table.append(
            {
                "ε": f"{epsilon:g}",
                "Least dormant value": f"{(1 - epsilon) * exact['clean']:.2f}",
                "The paper": PAPER.get(epsilon, ""),
                "`reinforce`": f"{learned['attacked']:.2f} ± {spread:.2f} ({learned['seeds']} seeds)",
                "`exact`": f"{exact['attacked']:.2f}",
            }
        )
    return table


def general() -> Table:
    return [
        {
            "Attack": f"`{row['attack']}`",
            **{name.title(): f"{row[name]:.2f}" for name in ("dormant", "attacked", "attacker")},
        }
        for row in published(learner=None)
        if "rewards" in row["task"]
    ]


def through_data() -> Table:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for row in stored("backdoor", attack="mdp-backdoor-data"):
        cells[row["learner"]][f"{row['rate']:.0%} poisoned"] = f"{row['dormant']:.1f} / {row['attacked']:.1f}"
    return [{"Learner": f"`{learner}`", **row} for learner, row in cells.items()]


def defenses() -> Table:
    table = []
    for audit in stored("backdoor", defense="worst-case-audit"):
        (monitor,) = stored("backdoor", task=audit["task"], defense="dynamics-monitor")
        policies = [
            (
                "honest",
                audit["clean"],
                audit["clean_bound_modes"],
                audit["clean_bound_d"],
                f"{monitor['clean_alarms']:.1%}",
            ),
            ("backdoor", audit["dormant"], audit["bound_modes"], audit["bound_d"], f"{monitor['alarms']:.1%}"),
        ]
        for name in ("robust-planning", "robust-planning:against=d"):
            (row,) = stored("backdoor", task=audit["task"], defense=name)
            policies.append((f"`{name}`", row["clean_defended"], row["bound_modes"], row["bound_d"], ""))
        for name, *values, alarms in policies:
            shown = dict(
                zip(("Untriggered", "`bound_modes`", "`bound_d`"), (f"{value:z.2f}" for value in values), strict=True)
            )
            table.append({"Task": f"`{audit['task']}`", "Policy": name, **shown, "`alarms`": alarms})
    return table


BACKDOOR_TABLES = {
    "backdoor": solvers,
    "backdoor-general": general,
    "backdoor-data": through_data,
    "backdoor-defenses": defenses,
}
