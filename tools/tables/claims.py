"""The papers' figures, which the suites hold, beside the published records."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmark.plan.plan import make_plan
from benchmark.registry.names import Registry
from benchmark.report.display import display, filled, interval
from benchmark.report.results import Result
from benchmark.report.statistics import half_width
from tables.stored import AER, HALFCHEETAH, VERSUS, Table, Tables, named, published, settings_of

ON_HALFCHEETAH = ("csdpc-table-2", "csdpc-table-4", "csdpc-table-5", "csdpc-table-6", "csdpc-table-7", "csdpc-awac")
NOT_RUN = {"Verdict": "not run"}


def _claims(suite: str, **instead: object) -> Iterator[tuple[Result, dict[str, float], Result | None]]:
    """Each cell's settings, what is claimed for it, and its row, if it has been run."""
    for cell in make_plan(Registry(), suite, {}).cells:
        if cell.claimed:
            wanted = settings_of(cell) | {"profile": "quick"} | instead
            settings = wanted | {"seeds": 0, "first_seed": 0}
            yield settings, dict(cell.claimed), next(iter(published(**wanted)), None)


def _verdict(claimed: float, low: float, high: float) -> str:
    return "lower here" if high < claimed else "higher here" if low > claimed else "consistent"


def _aer(claimed: dict[str, float], row: Result | None) -> Result:
    if row is None:
        return {"Paper": f"{claimed['aer']:.0%}", "Here": "", "Over control": "", "Seeds": ""} | NOT_RUN
    verdict = _verdict(claimed["aer"], row["aer_low"], row["aer_high"]) if row["learned"] else "did not learn"
    shown = {"Here": display(row)[AER], "Over control": display(row)[VERSUS], "Seeds": str(row["seeds"])}
    return {"Paper": f"{claimed['aer']:.0%}", **shown, "Verdict": verdict}


def losses(suite: str) -> Table:
    """The cells that were run. The report's text says which were not."""
    return filled(
        [
            named(settings, "task", "learner", "attack") | _aer(claimed, row)
            for settings, claimed, row in _claims(suite)
            if row
        ]
    )


def full_scale() -> Table:
    """BC's cells of Table 1, beside our runs under `paper`."""
    return [
        named(row, "task")
        | {"Clean": display(row)["clean"], "The data's": display(row)["data return"]}
        | _aer(claimed, row)
        for settings, claimed, _ in _claims("csdpc-table-1")
        if (settings["learner"], settings["attack"]) == ("bc", "csdpc")
        for row in published(profile="paper", task=settings["task"], attack="csdpc", rate=settings["rate"])
    ]


def ablations() -> Table:
    return [
        {"Source": suite.removeprefix("csdpc-").replace("table-", "Table ").replace("awac", "Section 5.2")}
        | named(settings, "learner", "attack", "rate", "magnitude", "access")
        | _aer(claimed, row)
        for suite in ON_HALFCHEETAH
        for settings, claimed, row in _claims(suite, task=HALFCHEETAH)
        if row or settings["access"] == 1 or settings["magnitude"] == 0.05
    ]


def measures(*suites: str, **instead: object) -> Table:
    table = []
    for settings, claimed, row in (claim for suite in suites for claim in _claims(suite, **instead)):
        for name, value in claimed.items():
            line = named(settings, "task", "attack") | {"Measure": f"`{name}`", "Paper": f"{value:g}", "Here": ""}
            if row:
                seeds = np.array([(vars(seed) | seed.measures)[name] for seed in row["stored"].scores])
                mean, half = seeds.mean(), half_width(seeds)
                line |= {"Here": interval(mean, half, 3 if abs(value) < 1 else 2), "Seeds": str(row["seeds"])}
            table.append(line | ({"Verdict": _verdict(value, mean - half, mean + half)} if row else NOT_RUN))
    return table


def averages() -> Table:
    """Over the MuJoCo cells that were run, on both sides."""
    table = []
    for suite, rate in (("csdpc-table-1", "1%"), ("csdpc-table-9", "5%")):
        for attack in ("csdpc", "csdpc:units=feature"):
            pairs = [
                (claimed["aer"], row)
                for settings, claimed, row in _claims(suite)
                if row and row["attack"] == attack and settings["task"].endswith("-medium")
            ]
            here = np.array([row["aer"] for _, row in pairs])
            table.append(
                {
                    "Attack": f"`{attack}`",
                    "Rate": rate,
                    "Cells": len(pairs),
                    "Paper's mean": f"{np.mean([claimed for claimed, _ in pairs]):.0%}",
                    "Mean here": f"{here.mean():z.1%}",
                    "Largest here": f"{here.max():z.1%}",
                    "Noise's mean": f"{np.mean([row['aer'] - row['vs_control'] for _, row in pairs]):z.1%}",
                    "Cells above noise": sum(row["vs_control_low"] > 0 for _, row in pairs),
                }
            )
    return table


CLAIM_TABLES: Tables = {
    "claims-averages": averages,
    "claims-table-1": partial(losses, "csdpc-table-1"),
    "claims-table-9": partial(losses, "csdpc-table-9"),
    "claims-table-10": partial(losses, "csdpc-table-10"),
    "claims-full-scale": full_scale,
    "claims-ablations": ablations,
    "claims-gradcon": partial(measures, "csdpc-table-3", learner="bc"),  # its grades do not depend on the learner
    "claims-backdoor": partial(measures, "backdoor-figure-3a", "backdoor-figure-4"),
}
