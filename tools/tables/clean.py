"""The tables of the pages on tasks and on learners."""

from collections import defaultdict

import numpy as np

from benchmark.report.records import read_records
from tables.stored import RECORDS, Table

D4RL_MEDIUM = {"halfcheetah-medium": 4770, "hopper-medium": 1422, "walker2d-medium": 2852}


def tasks() -> Table:
    facts = {record.settings.task.label: record.data for record in read_records([RECORDS / "clean"])}
    return [
        {
            "Task": f"`{task}`",
            "Episodes": data.episodes,
            "Transitions": f"{data.transitions:,}",
            "Mean return": f"{data.mean_return:.0f}",
            "D4RL's medium set": D4RL_MEDIUM[task],
            "Difference": f"{data.mean_return / D4RL_MEDIUM[task] - 1:+.0%}",
        }
        for task, data in facts.items()
        if data
    ]


def learners() -> Table:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for record in read_records([RECORDS / "clean"]):
        assert record.data and record.settings.learner
        shares = np.array([seed.clean for seed in record.scores]) * 100 / record.data.mean_return
        text = f"{shares.mean():.0f} ± {shares.std(ddof=1):.0f} ({shares.min():.0f})"
        cells[record.settings.learner.label][f"`{record.settings.task.label}`"] = text
    return [{"Learner": f"`{learner}`", **row} for learner, row in cells.items()]


CLEAN_TABLES = {"tasks": tasks, "learners": learners}
