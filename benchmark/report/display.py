"""A result's values as people read them."""

from benchmark.model.dataset import Array
from benchmark.report.results import COLUMNS, Result

DETECTION = ("precision", "recall", "f1", "auroc")


def display_settings(result: Result) -> dict[str, str]:
    return {
        **{name: result[name] or "" for name in ("task", "attack", "defense", "learner")},
        "rate": _percent(result["rate"]),
        "magnitude": _exact(result["magnitude"]),
        "access": "" if result["access"] == 1 else _percent(result["access"]),
        "epsilon": _exact(result["epsilon"]),
        "d": _exact(result["d"]),
        "trigger steps": _percent(result["trigger_steps"]),
        "trigger dimensions": _percent(result["trigger_dimensions"]),
        "profile": result["profile"],
        "seeds": f"{result['seeds']} from {result['first_seed']}",
    }


def display(result: Result) -> dict[str, str]:
    return display_settings(result) | {
        "data return": score(result["data_return"]),
        "clean": score(result["clean"]),
        "deviation": score(result["clean_std"]) if result["attacked"] is None else "",
        "dormant": score(result["dormant"]),
        "attacked": score(result["attacked"]),
        "attacker": score(result["attacker"]),
        "AER [95%]": display_effect(result, "aer"),
        "lost [95%]": display_effect(result, "lost"),
        "control": result["control"] or "",
        "vs control [95%]": display_effect(result, "vs_control"),
        "claimed AER": "" if result.get("claimed_aer") is None else f"{result['claimed_aer']:.0%}",
        "changed": "" if result["changed"] is None else f"{result['changed']:.2%}",
        "verdict": result["verdict"] or result["status"],
    }


def display_findings(result: Result) -> dict[str, str]:
    """What a defense found and cost, and whatever else components or the suite reported."""
    defended = {"clean defended": score(result["clean_defended"]), "cost [95%]": display_effect(result, "cost")}
    names = [*DETECTION, *(name for name in result if name not in COLUMNS and name != "claimed_aer")]
    return defended | {name.replace("_", " "): score(result[name]) for name in names}


def filled(lines: list[dict[str, str]]) -> list[dict[str, str]]:
    """A table without the columns that all its lines leave empty."""
    names = dict.fromkeys(name for line in lines for name in line)
    used = [name for name in names if any(line.get(name) for line in lines)]
    return [{name: line.get(name, "") for name in used} for line in lines]


def score(value: float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if 1 <= abs(value) < 1e7:
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:z.2f}"
    return f"{round(value, 12):z.3g}"


def mean_and_deviation(scores: Array) -> str:
    digits = 0 if abs(scores.mean()) >= 100 else 1
    return f"{scores.mean():z.{digits}f}" + (f" ± {scores.std(ddof=1):.{digits}f}" if len(scores) > 1 else "")


def interval(mean: float, half: float, digits: int) -> str:
    return f"{mean:z.{digits}f}" + (f" [{mean - half:z.{digits}f}, {mean + half:z.{digits}f}]" if half > 1e-9 else "")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:g}%"


def _exact(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def display_effect(result: Result, name: str) -> str:
    if result[name] is None:
        return ""
    low, high = result[f"{name}_low"], result[f"{name}_high"]
    return f"{result[name]:z.1%}" + ("" if low == high else f" [{low * 100:z.1f}, {high * 100:z.1f}]")
