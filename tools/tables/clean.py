"""The tables of the pages on tasks and on learners."""

from collections import defaultdict

import numpy as np

from tables.stored import Table, published, stored

D4RL_MEDIUM = {"halfcheetah-medium": 4770, "hopper-medium": 1422, "walker2d-medium": 2852}


def tasks() -> Table:
    facts = {row["task"]: row["stored"].data for row in published(attack="none")}
    return [
        {
            "Task": f"`{task}`",
            "Episodes": data.episodes,
            "Transitions": f"{data.transitions:,}",
            "Mean return": f"{data.mean_return:.0f}",
            "D4RL's medium set": D4RL_MEDIUM.get(task, ""),
        }
        for task, data in facts.items()
        if data
    ]


def learners() -> Table:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for row in stored("clean"):
        shares = np.array([seed.clean for seed in row["stored"].scores]) * 100 / row["data_return"]
        text = f"{shares.mean():.0f} ± {shares.std(ddof=1):.0f} ({shares.min():.0f})"
        cells[row["learner"]][f"`{row['task']}`"] = text
    return [{"Learner": f"`{learner}`", **row} for learner, row in cells.items()]


CLEAN_TABLES = {"tasks": tasks, "learners": learners}
