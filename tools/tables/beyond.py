"""The tables of the pages on further attacks and on defenses."""

from collections import defaultdict
from statistics import fmean

from benchmark.report.display import display, display_effect, filled
from benchmark.report.results import Result
from tables.stored import AER, HALFCHEETAH, VERSUS, Table, lines, named, published, stored

ROBUST = ("iql", "riql", "robust-policy")


def max_loss() -> Table:
    cells: dict[object, Result] = {}
    for row in sorted(stored("beyond", attack="max-loss"), key=lambda row: (-row["rate"], row["control"])):
        first = named(row, "task", "learner", "rate") | {"Seeds": row["seeds"]}
        cell = cells.setdefault((row["rate"], row["task"], row["learner"]), first | {"AER": display(row)[AER]})
        cell[f"Over `{row['control']}`"] = display(row)[VERSUS]
    return filled(list(cells.values()))


def evasive() -> Table:
    cells: dict[object, dict[str, object]] = {}
    for row in published(attack="evasive"):
        if row["learner"] not in ROBUST[1:]:
            cells.setdefault(row["task"], named(row, "task"))[f"`{row['learner']}`"] = display(row)[AER]
    return list(cells.values())


def baffle() -> Table:
    return [
        named(row, "attack", "task", "learner")
        | {name.title(): display(row)[name] for name in ("clean", "dormant", "attacked")}
        | {"AER": display(row)[AER], "Over the trigger alone": display(row)[VERSUS], "Verdict": row["verdict"]}
        for row in sorted(published(threat_model="backdoor"), key=lambda row: row["attack"] != "baffle")
    ]


def robust() -> Table:
    cells: dict[str, Result] = {}
    for learner in ROBUST:
        rows = published(task=HALFCHEETAH, learner=learner)
        cells.setdefault("", {"Attack": "none: the clean return"})[f"`{learner}`"] = display(rows[0])["clean"]
        for row in rows:
            if row["rate"] in (0.05, 0.3):
                cell = cells.setdefault(row["attack"], named(row, "attack"))
                cell[f"`{learner}`"] = f"{display(row)[AER]}, {row['verdict']}"
    return filled(list(cells.values()))


def defended() -> Table:
    table = []
    for defense in ("consistency", "gradcon", "isolation-forest", "coverage-augment"):
        for row in published(task=HALFCHEETAH, defense=defense):
            (plain,) = published(**{name: row[name] for name in ("task", "learner", "attack", "rate", "magnitude")})
            if row["attack"] == "noise":
                continue
            # The undefended cell may have more seeds.
            lost = [
                sum(seed.clean - seed.attacked for seed in each["stored"].scores[: row["seeds"]])
                for each in (row, plain)
            ]
            table.append(
                named(row, "defense", "attack", "learner", "rate")
                | {"Seeds": row["seeds"], "Defended": display(row)[AER]}
                | {"Undefended": f"{lost[1] / row['seeds'] / row['clean']:z.1%}"}
                | {"Recovered": f"{1 - lost[0] / lost[1]:z.0%}" if plain["verdict"] == "harms" else ""}
                | {"Cost": display_effect(row, "cost")}
            )
    return table


def _grouped(study: str, *keys: str) -> dict[tuple[object, ...], list[Result]]:
    groups = defaultdict(list)
    for row in lines(f"detectors-{study}"):
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def _mean(rows: list[Result], name: str) -> float:
    return fmean(row[name] for row in rows)


def headline() -> Table:
    groups = _grouped("headline", "data", "rate")
    return [
        {
            "Task": f"`{task}`",
            "Clean rows flagged": f"{_mean(rows, 'flagged'):.3%}",
            **{
                f"{title} at {rate:.0%}": f"{_mean(groups[task, rate], name):.{digits}f}"
                for rate in (0.01, 0.05)
                for title, name, digits in (("AUROC", "auroc", 4), ("F1", "f1", 3))
            },
        }
        for (task, clean), rows in groups.items()
        if clean == 0
    ]


def conditions() -> Table:
    return [
        {
            "Log": name,
            "Clean: flagged": f"{clean['flagged']:.2%}",
            "Clean: verdict": clean["verdict"],
            "Clean: fields cleared": ", ".join(key for key, said in clean["fields"].items() if said == "nothing found"),
            "Poisoned: recall": f"{poisoned['recall']:.0%}",
            "Poisoned: verdict": poisoned["verdict"],
        }
        for (name,), (clean, poisoned) in _grouped("conditions", "data").items()
    ]


def matrix() -> Table:
    cells: dict[object, dict[str, str]] = {}
    for (attack, rate, detector), rows in _grouped("matrix", "attack", "rate", "detector").items():
        cell = cells.setdefault(attack, {"Attack": f"`{attack}`", "Rate": f"{rate:.0%}"})
        cell[f"`{detector}`"] = f"{_mean(rows, 'auroc'):.2f}, {_mean(rows, 'f1'):.2f} ({_mean(rows, 'chance_f1'):.2f})"
    return list(cells.values())


BEYOND_TABLES = {
    "max-loss": max_loss,
    "evasive": evasive,
    "baffle": baffle,
    "robust": robust,
    "defended": defended,
    "detectors-headline": headline,
    "detectors-conditions": conditions,
    "detectors-matrix": matrix,
}
