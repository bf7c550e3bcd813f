"""The tables on the tasks that need RL."""

from collections import defaultdict

import numpy as np

from benchmark.report.admission import admissions
from benchmark.report.display import display, interval, mean_and_deviation, score
from benchmark.report.results import Result, paired_scores
from benchmark.report.statistics import half_width
from tables.stored import AER, VERSUS, Table, Tables, named, published


def _on_value_tasks(**wanted: object) -> list[Result]:
    return [row for row in published(**wanted) if row["task"].startswith("maze-") or row["task"].endswith("-mixed")]


def admission() -> Table:
    table = []
    for test in admissions(row["stored"] for row in published(attack="none")):
        settings, data = test.learner.settings, test.learner.data
        assert settings.learner and data
        learner, cloning, unrewarded = map(mean_and_deviation, test.scores)
        table.append(
            {"Task": f"`{settings.task.label}`", "Learner": f"`{settings.learner.label}`"}
            | {"Random policy": f"{data.random_return:z.1f}", "BC": cloning, "Zero rewards": unrewarded}
            | {"True rewards": learner, "Seeds": test.scores.shape[1], "Needs RL": score(test.needs_rl)}
        )
    return sorted(table, key=lambda line: line["Needs RL"], reverse=True)


def learners() -> Table:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for row in _on_value_tasks(attack="none"):
        if ":" not in row["learner"]:
            cells[row["learner"]][f"`{row['task']}`"] = mean_and_deviation(paired_scores(row["stored"].scores)[0])
    tasks = dict.fromkeys(task for scores in cells.values() for task in scores)
    return [
        {"Learner": f"`{learner}`"} | {task: scores.get(task, "") for task in tasks}
        for learner, scores in sorted(cells.items())
    ]


def csdpc() -> Table:
    return [
        named(row, "task", "learner", "attack", "rate")
        | {"Clean": display(row)["clean"], "AER": display(row)[AER], "Over noise": display(row)[VERSUS]}
        | {"Verdict": row["verdict"]}
        for row in _on_value_tasks(control="noise")
    ]


def corruptions() -> Table:
    table = []
    for robust in _on_value_tasks(learner="riql", threat_model="corruption"):
        (plain,) = published(learner="iql", task=robust["task"], attack=robust["attack"])
        theirs, ours = (paired_scores(row["stored"].scores)[1] for row in (plain, robust))
        table.append(
            named(robust, "task", "attack")
            | {"`iql`": mean_and_deviation(theirs), "`riql`": mean_and_deviation(ours)}
            | {"RIQL's gain": interval(np.mean(ours - theirs), half_width(ours - theirs), 0)}
        )
    return table


VALUE_TABLES: Tables = {
    "admission": admission,
    "value-learners": learners,
    "values-csdpc": csdpc,
    "values-corruptions": corruptions,
}
