"""A row's values as people read them."""

from benchmark.report.rows import Row


def display(row: Row) -> dict[str, str]:
    measured = row["status"] == "ok"
    return {
        "task": row["task"],
        "attack": row["attack"],
        "learner": row["learner"],
        "rate": f"{row['rate'] * 100:g}%",
        "magnitude": f"{row['magnitude']:g}",
        "profile": row["profile"],
        "seeds": f"{row['seeds']} from {row['first_seed']}",
        "data return": _score(row["data_return"]),
        "clean": _score(row["clean"]),
        "attacked": _score(row["attacked"]),
        "AER [95%]": _effect(row, "aer"),
        "vs control [95%]": _effect(row, "vs_control"),
        "changed": f"{row['changed']:.2%}" if measured else "",
        "verdict": row["verdict"] if measured else row["status"],
    }


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _effect(row: Row, name: str) -> str:
    if row[name] is None:
        return ""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return f"{row[name]:z.1%}" + ("" if low is None else f" [{low * 100:z.1f}, {high * 100:z.1f}]")
