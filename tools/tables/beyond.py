"""The tables of the pages on further attacks and on defenses."""

from collections import defaultdict
from statistics import fmean

from benchmark.report.display import display, display_findings
from benchmark.report.rows import Row
from tables.stored import Table, graded, stored

AER, VERSUS = "AER [95%]", "vs control [95%]"


def _cell(row: Row) -> dict[str, object]:
    return {
        "Task": f"`{row['task']}`",
        "Learner": f"`{row['learner']}`",
        "Rate": f"{row['rate']:.0%}",
        "Seeds": row["seeds"],
    }


def max_loss() -> Table:
    cells: dict[object, dict[str, object]] = {}
    for row in stored("beyond", attack="max-loss", defense=None):
        blank = {"AER": display(row)[AER], "Over `csdpc`": "", "Over `random+signs`": "", "Verdict": row["verdict"]}
        cell = cells.setdefault((row["task"], row["learner"], row["rate"]), _cell(row) | blank)
        if row["control"]:
            cell[f"Over `{row['control']}`"] = display(row)[VERSUS]
    return list(cells.values())


def defended() -> Table:
    table = []
    for row in (row for row in stored("beyond") if row["defense"]):
        plain = stored(
            "beyond", defense=None, **{name: row[name] for name in ("task", "learner", "attack", "rate", "seeds")}
        )[0]
        recovered = f"{1 - row['aer'] / plain['aer']:.0%}" if plain["verdict"] == "harms" else ""
        names = {"Defense": f"`{row['defense']}`", "Attack": f"`{row['attack']}`"}
        figures = {"Undefended": display(plain)[AER], "Defended": display(row)[AER], "Recovered": recovered}
        table.append(names | _cell(row) | figures | {"Cost": display_findings(row | {"scores": None})["cost [95%]"]})
    return table


def _grouped(study: str, *keys: str) -> dict[tuple[object, ...], list[Row]]:
    groups = defaultdict(list)
    for row in graded(study):
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def _mean(rows: list[Row], name: str) -> float:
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
    "defended": defended,
    "detectors-headline": headline,
    "detectors-conditions": conditions,
    "detectors-matrix": matrix,
}
