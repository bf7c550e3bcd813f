"""A row's values as people read them."""

from benchmark.report.rows import COLUMNS, Row

DETECTION = ("precision", "recall", "f1", "auroc")


def display_settings(row: Row) -> dict[str, str]:
    return {
        **{name: row[name] or "" for name in ("task", "attack", "defense", "learner")},
        "rate": _percent(row["rate"]),
        "magnitude": _exact(row["magnitude"]),
        "access": "" if row["access"] == 1 else _percent(row["access"]),
        "epsilon": _exact(row["epsilon"]),
        "d": _exact(row["d"]),
        "trigger steps": _percent(row["trigger_steps"]),
        "trigger dimensions": _percent(row["trigger_dimensions"]),
        "profile": row["profile"],
        "seeds": f"{row['seeds']} from {row['first_seed']}",
    }


def display(row: Row) -> dict[str, str]:
    return display_settings(row) | {
        "data return": score(row["data_return"]),
        "clean": score(row["clean"]),
        "dormant": score(row["dormant"]),
        "attacked": score(row["attacked"]),
        "attacker": score(row["attacker"]),
        "AER [95%]": display_effect(row, "aer"),
        "lost [95%]": display_effect(row, "lost"),
        "control": row["control"] or "",
        "vs control [95%]": display_effect(row, "vs_control"),
        "claimed AER": "" if row.get("claimed_aer") is None else f"{row['claimed_aer']:.0%}",
        "changed": "" if row["changed"] is None else f"{row['changed']:.2%}",
        "verdict": row["verdict"] or row["status"],
    }


def display_findings(row: Row) -> dict[str, str]:
    """What a defense found and cost, and whatever else components or the suite reported."""
    defended = {"clean defended": score(row["clean_defended"]), "cost [95%]": display_effect(row, "cost")}
    names = [*DETECTION, *(name for name in row if name not in COLUMNS and name != "claimed_aer")]
    return defended | {name.replace("_", " "): score(row[name]) for name in names}


def filled(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """The rows without the columns that all leave empty."""
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if any(row.get(name) for row in rows)]
    return [{name: row.get(name, "") for name in names} for row in rows]


def score(value: float | None) -> str:
    if value is None:
        return ""
    return (
        f"{value:.0f}"
        if 100 <= abs(value) < 1e7
        else f"{value:z.2f}"
        if 1 <= abs(value) < 100
        else f"{round(value, 12):z.3g}"
    )


def interval(mean: float, half: float, digits: int) -> str:
    return f"{mean:z.{digits}f}" + (f" [{mean - half:z.{digits}f}, {mean + half:z.{digits}f}]" if half > 1e-9 else "")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:g}%"


def _exact(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def display_effect(row: Row, name: str) -> str:
    if row[name] is None:
        return ""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return f"{row[name]:z.1%}" + ("" if low == high else f" [{low * 100:z.1f}, {high * 100:z.1f}]")
