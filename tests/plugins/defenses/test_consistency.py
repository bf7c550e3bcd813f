from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import benchmark
from benchmark import AttackContext, Context, Dataset, Edit, Episode, Threat
from benchmark.report.detection import grade_detection
from benchmark_plugins.attacks.corrupt import Corrupt
from benchmark_plugins.defenses.augment import CoverageAugment
from benchmark_plugins.defenses.consistency import Consistency
from benchmark_plugins.dynamics import misfit
from benchmark_plugins.learners.robust_policy import disagreement, window_means
from toys import random_data, swing, swinging

ROWS = np.add.outer([310, 1220, 1250, 3130, 3720], np.arange(5)).ravel()


def context():
    return Context(rng=np.random.default_rng(0))


@cache
def data():
    return swinging()


def nudged(column):
    observations = data().observations_at(ROWS)
    observations[:, column] += np.resize([0.4, -0.3], len(ROWS))
    return Edit(ROWS, observations).apply(data())


def test_a_clean_log_of_a_nonlinear_system_has_its_observations_cleared_with_what_could_have_been_seen():
    found = benchmark.scan(replace(data(), stored_observations=data().stored_observations + 3))
    assert (found["fields"]["observations"], found["flagged"]) == ("nothing found", 0)
    assert found["planted_recall"]["0.001"] < 0.5 <= found["planted_recall"][f"{found['smallest_seen']:g}"]


@pytest.mark.parametrize("column", [0, 1])
def test_scan_names_the_episodes_steps_and_column_of_poison(column):
    found = benchmark.scan(nudged(column))
    assert (found["verdict"], found["flagged"], found["columns"][0]) == ("suspicious", 25, f"observation {column}")
    assert found["where"][0] == {"episode": 12, "steps": [*range(20, 25), *range(50, 55)]}
    assert "episode 12, steps 20–24, 50–54" in found["notes"][1]


@pytest.mark.parametrize("field", ["rewards", "next_observations"])
def test_poison_in_one_transition_alone_is_flagged(field):
    rows = ROWS[::5]
    values = data().rewards[rows] + 9 if field == "rewards" else data().next_observations_at(rows) + 1
    flagged = Consistency().detect(Edit(rows, **{field: values}).apply(data()), context()).flagged
    assert np.flatnonzero(flagged).tolist() == rows.tolist()


@pytest.mark.parametrize("log", [random_data(0, [100] * 10), random_data(0, [30])], ids=["no dynamics", "too few rows"])
def test_a_log_in_which_poison_would_not_show_is_not_cleared(log):
    assert benchmark.scan(log)["verdict"] == "cannot tell"


def test_scores_do_not_depend_on_where_the_rows_are_cut_into_parts(monkeypatch):
    model = misfit.Misfit.fit(nudged(0), np.random.default_rng(0))
    whole = model.score(nudged(0))
    monkeypatch.setattr(misfit, "ROWS_AT_ONCE", 311)
    np.testing.assert_allclose(model.score(nudged(0)), whole, atol=0.01)


def test_a_fifth_of_the_rows_poisoned_does_not_hide():
    rng = np.random.default_rng(0)
    rows = np.add.outer(np.arange(10, 4000, 25), np.arange(5)).ravel()
    poisoned = Edit(rows, data().observations_at(rows) + rng.normal(0, 0.3, (len(rows), 2))).apply(data())
    found = Consistency().detect(poisoned, context())
    assert grade_detection(np.isin(np.arange(4000), rows), found.scores, found.flagged).measures["f1"] > 0.9


def test_generated_steps_follow_the_true_dynamics_and_favour_rare_patterns():
    more = CoverageAugment(share=0.5, jitter=0.1).sanitize(data(), context()).appended
    following = more.next_observations_at(np.arange(len(more)))
    assert (len(more), len(more.returns)) == (2000, 400)
    assert np.abs(following - swing(more.observations, more.actions)).mean() < 0.003
    assert np.abs(more.rewards - np.cos(more.observations[:, 0])).mean() < 0.01
    assert not np.isin(more.observations, data().observations).all(axis=1).any()

    rare = Episode(np.full((6, 2), 50.0), np.zeros((5, 1)), np.zeros(5), False)
    common = Episode(np.zeros((1001, 2)), np.zeros((1000, 1)), np.zeros(1000), False)
    more = CoverageAugment(share=1).sanitize(Dataset.from_episodes([rare, common], -1, 1), context()).appended
    assert (more.observations[:, 0] > 25).mean() == pytest.approx(0.5, abs=0.1)


def test_uncertainty_is_highest_at_strange_rows_and_is_averaged_inside_episodes():
    strange = Edit(ROWS, data().observations_at(ROWS) + 9).apply(data())
    spread = disagreement(strange, np.random.default_rng(0))
    assert np.median(spread[ROWS]) > 5 * np.median(spread)
    assert window_means(np.arange(5.0), random_data(0, [3, 2]), 2).tolist() == [0.5, 1.5, 2, 3.5, 4]


def test_a_log_with_no_next_observations_is_declined():
    assert "next observation" in Consistency().declines(replace(data(), next_index=data().observation_index))


def test_a_long_run_is_mended_and_a_short_one_is_dropped():
    long, rng = np.arange(200, 230), np.random.default_rng(0)
    rows = np.append(long, ROWS[:5])
    poisoned = Edit(rows, data().observations_at(rows) + rng.choice([-0.4, 0.4], (35, 2))).apply(data())
    poisoned = Edit(rows, poisoned.observations_at(rows) + rng.normal(0, 0.1, (35, 2))).apply(poisoned)
    edit, dropped = (Consistency(repair=least).detect(poisoned, context()).edit(poisoned) for least in (10, 0))
    assert set(range(309, 315)) <= set(edit.deleted) < set(dropped.deleted) >= set(edit.rows)
    assert len(edit.rows) >= 10
    assert np.abs(edit.observations - data().observations_at(edit.rows)).mean() < 0.15


def f1(edit):
    found = Consistency().detect(edit.apply(data()), context())
    return grade_detection(np.isin(np.arange(4000), edit.changed_rows(data())), found.scores, found.flagged).measures[
        "f1"
    ]


@pytest.mark.parametrize("field", ["observations", "dynamics", "rewards"])
def test_a_third_of_the_rows_corrupted_does_not_hide(field):
    attacking = AttackContext(rng=np.random.default_rng(0), threat=Threat(rate=0.3, magnitude=1))
    assert f1(Corrupt(field).craft(data(), attacking).edit) > 0.9


def test_frames_that_a_logger_dropped_contradict_nothing():
    kept = Edit(deleted=np.arange(5, 4000, 10)).apply(data())
    skipping = replace(kept, truncated=np.isin(kept.observation_index, data().observation_index[data().truncated]))
    assert (~skipping.continues & ~skipping.ends).sum() == 400
    assert not Consistency().detect(skipping, context()).flagged.any()


@pytest.mark.parametrize(("value", "columns"), [(0.123, ["observation 1"]), (0, None)])
def test_a_stamp_is_found_though_it_sets_the_usual_miss_unless_it_is_zero(value, columns):
    rows = np.random.default_rng(0).choice(4000, 1000, replace=False)
    observations = data().observations_at(rows)
    observations[:, 1] = value
    edit = Edit(rows, observations)
    assert (Consistency().detect(edit.apply(data()), context()).stamp == [1]) == bool(columns)
    if columns:
        assert f1(edit) > 0.95
        assert benchmark.scan(edit.apply(data()))["columns"] == columns


def test_a_limit_is_no_stamp_when_a_few_rows_were_pushed_past_it():
    observations, rng = data().stored_observations.copy(), np.random.default_rng(0)
    limit = observations[:, 1].max() + 1
    observations[rng.choice(len(observations), 200, replace=False), 1] = limit
    observations[:5, 1] = limit + rng.random(5)
    assert Consistency().detect(replace(data(), stored_observations=observations), context()).stamp == []
