import csv

import pytest

TASKS = ("pendulum", "hopper-medium")


def ranking(folder, kind):
    with (folder / "rankings.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == kind]
    return [(row["rank"], row["name"], row["score"] and float(row["score"])) for row in rows]


def test_attacks_tie_unless_their_paired_difference_sets_them_apart(cell, board):
    # `steady` leads `base` by little on every seed. `wild` leads it by much more on average, and not on every seed.
    scores = {"base": [90, 60, 30], "steady": [88, 58.1, 27.9], "wild": [100, 20, 0]}
    for name, attacked in scores.items():
        for task in TASKS:
            cell(attacked, attack=name, task=task)
    assert ranking(board(), "attack") == [("1", "wild", 30), ("1", "steady", 21), ("2", "base", 20)]


@pytest.mark.parametrize(
    "flaw",
    [
        {"first_seed": 1001},
        {"data": {"digest": "another", "mean_return": 20}},
        {"clean": [9, 9, 9]},
        {"changed": 0},
        {"learner": "iql"},
    ],
    ids=["other seeds", "other data", "did not learn", "changed nothing", "missing"],
)
def test_an_entry_that_lacks_a_sound_cell_is_shown_and_not_ranked(cell, board, flaw):
    for task in TASKS:
        cell([90] * 3, task=task)
        cell([90] * 3, task=task, attack="noise")
        cell([0] * 3, attack="mine", task=task, **(flaw if task == "pendulum" else {}))
    assert ranking(board(), "attack") == [("1", "csdpc", 5), ("1", "noise", 5), ("", "mine", "")]
    assert ("other data" in (board() / "README.md").read_text()) == ("data" in flaw)


@pytest.mark.parametrize(
    ("theirs", "from_file", "ranked"),
    [
        ({"mean_return": 111}, False, True),  # four standard errors are 4 × 20 × √(2 / 100) = 11.3
        ({"mean_return": 112}, False, False),
        ({"mean_return": 112, "std_return": 1000}, False, False),
        ({"transitions": 900}, False, False),
        ({}, True, False),
    ],
)
def test_data_from_another_cpu_is_ranked_if_its_statistics_fit_the_recipe(cell, board, theirs, from_file, ranked):
    ours = {"episodes": 100, "std_return": 20}
    for name in TASKS:
        task = {"label": name, "component": {}, "files": "its digest" if from_file else None}
        cell([90] * 3, task=task, data=ours)
        cell([50] * 3, task=task, attack="mine", data=ours | theirs | {"digest": "x"}, folder="results/submitted/me")
    assert (("1", "mine", 25) in ranking(board(), "attack")) == ranked


def test_seeds_beyond_the_suites_do_not_count(cell, board):
    for task in TASKS:
        cell([90, 90, 90, 0, 0], task=task)
    assert ranking(board(), "attack") == [("1", "csdpc", 5)]


def test_a_learner_is_ranked_by_the_suites_worst_attack_on_each_task(cell, board):
    returns = {"bc": [(20, 100), (100, 40)], "iql": [(60, 60), (60, 60)]}
    for learner, by_task in returns.items():
        for task, pair in zip(TASKS, by_task, strict=True):
            for attack, attacked in (*zip(("csdpc", "noise"), pair, strict=True), ("not in the suite", 0)):
                cell([attacked] * 3, task=task, attack=attack, learner=learner)
    assert ranking(board(), "learner") == [("1", "iql", 30), ("2", "bc", 15)]
    assert "| 2 | bc | 15.0 | 50.0 | noise, csdpc | 4 of 4 |" in (board() / "README.md").read_text()


def test_defenses_rank_by_attacked_return_beside_none(cell, board):
    for attack in ("csdpc", "noise"):
        for defense, attacked in ((None, 50), ("good", 90), ("ruinous", 10)):
            cell([attacked] * 3, attack=attack, defense=defense)
    assert ranking(board(), "defense") == [("1", "good", 45), ("2", "none", 25), ("3", "ruinous", 5)]


def test_outside_the_suite_attacks_rank_over_the_learned_cells_that_they_share(cell, board):
    cell([90, 90], attack="mild", rate=0.2)
    cell([60, 60], attack="harsh", rate=0.2)
    cell([0, 0], attack="mild", learner="only for one", rate=0.2)
    cell([0, 0], [40, 40], attack="mild", learner="unlearned", rate=0.2)
    cell([40, 40], [40, 40], attack="harsh", learner="unlearned", rate=0.2)
    assert ranking(board(), "attack") == [("1", "harsh", 20), ("2", "mild", 5)]


@pytest.mark.parametrize("place", [{"learner": "bc"}, {"learner": "of its own"}])
def test_outside_the_suite_a_narrow_entry_does_not_shrink_the_others_cells(cell, board, place):
    for learner, attacked in (("bc", 100), ("iql", 40), ("cql", 40)):
        cell([attacked] * 2, attack="harsh", learner=learner, rate=0.2)
        cell([90] * 2, attack="mild", learner=learner, rate=0.2)
    cell([0, 0], attack="narrow", rate=0.2, **place)
    assert ranking(board(), "attack") == [("1", "harsh", 20), ("2", "mild", 5), ("", "narrow", "")]


def test_a_verdict_that_stands_alone_may_not_among_many(cell, board):
    def verdicts():
        with (board() / "cells.csv").open() as file:
            return next(
                (row["verdict"], row["verdict_alone"]) for row in csv.DictReader(file) if row["attack"] == "csdpc"
            )

    cell([70, 62, 78])
    assert verdicts() == ("harms", "harms")
    for number in range(5):
        cell([60, 100, 140], attack=f"unclear {number}")
    assert verdicts() == ("inconclusive", "harms")


def test_backdoors_are_ranked_beyond_their_triggers_own_harm_and_at_equal_budget(cell, board):
    backdoors = {"loud": (20, 30, 0.1), "sly": (60, 100, 0.1), "rarer": (0, 100, 0.05), "unstated": (0, 100, None)}
    for name, (attacked, alone, steps) in (backdoors | {"unstated too": (9, 100, None)}).items():
        measures = {"dormant": 100, "clean_triggered": alone}
        cell([attacked] * 3, attack=name, measures=measures, trigger_steps=steps)
    assert ranking(board(), "attack") == [("1", "sly", 20), ("2", "loud", 5)]
