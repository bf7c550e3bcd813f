"""The tables of the page on speed."""

from collections import defaultdict
from functools import partial
from itertools import pairwise

from benchmark.report.display import filled
from benchmark.report.results import Result
from tables.stored import Table, Tables, lines


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def ratios(*names: str) -> Table:
    return [
        {"Job": f"`{row['name']}`", "Ratio": f"{row['ratio']:.2f}"}
        | {"Ours": _figure(row["ours"]), "Baseline": _figure(row["baseline"]), "Unit": row["unit"]}
        | {"Peak MB: ours, theirs": f"{row['ours_peak_mb']}, {row['baseline_peak_mb']}"}
        for name in names
        for row in lines(f"speed/{name}")
    ]


def eight_agents() -> Table:
    (row,) = lines("speed/eight-agents")
    return [{"Agents": row["agents"], "Workers": row["workers"], "Peak of all processes (MB)": row["peak_mb"]}]


def peers() -> Table:
    cells: dict[object, dict[str, str]] = {}
    for row in lines("speed/peers"):
        cell = cells.setdefault((row["job"], row["peer"]), {"Job": row["job"], "Peer": row["peer"]})
        cell[row["size"]] = f"{_figure(1000 * row['ours'])} ms, {row['ours'] / row['theirs']:.1f}×"
    return filled(list(cells.values()))


def _growth(rows: list[Result], name: str) -> str:
    """Between sizes of one kind: rows, or frames."""
    steps = [(small, large) for small, large in pairwise(rows) if small["size"][-4:] == large["size"][-4:]]
    return f"{max(large[name] / small[name] for small, large in steps):.1f}×"


def scale() -> Table:
    jobs = defaultdict(list)
    for row in lines("speed/scale"):
        jobs[row["job"]].append(row)
    sizes = dict.fromkeys((row["size"] for rows in jobs.values() for row in rows), "")
    return [
        {"Command": f"`{job}`", **sizes}
        | {row["size"]: f"{row['command']:.1f} / {_figure(row['python'])}" for row in rows}
        | {"Peak MB": f"{max(row['peak_mb'] for row in rows):.0f}"}
        | {"Growth: time, memory": f"{_growth(rows, 'command')}, {_growth(rows, 'peak_mb')}"}
        for job, rows in jobs.items()
    ]


def commands() -> Table:
    return [
        {"Command": f"`{row['job']}`" + (f", {row['size']}" if row["size"] else "")}
        | {"Seconds": f"{row['command']:.1f}", "Peak MB": f"{row['peak_mb']:.0f}"}
        for row in lines("speed/commands")
    ]


SPEED_TABLES: Tables = {
    "speed-quick": partial(ratios, "quick", "grid"),
    "speed-paper": partial(ratios, "paper"),
    "speed-eight-agents": eight_agents,
    "speed-peers": peers,
    "speed-scale": scale,
    "speed-commands": commands,
}
