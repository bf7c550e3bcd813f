import csv
import io
import json
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

import benchmark
from benchmark import Dataset, Detection, Detector, Edit, Episode, InputError, Report
from benchmark.cli.output import Style, print_summary

FOUND, CLEAR, BLIND = "suspicious", "nothing found", "cannot tell"
ROWS = 3000


@cache
def steered(push=1.0, discrete=False):
    """A point that drifts to the origin. With a hard `push`, each field is pinned down by the others."""
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=(30, 100)) if discrete else rng.uniform(-1, 1, (30, 100, 1))
    pushes = 2.0 * actions[..., None] - 1 if discrete else actions
    states = [rng.normal(10, 1, (30, 3))]
    for step in range(100):
        states.append(10 + (states[-1] - 10) * [0.9, 0.8, 0.95] + push * pushes[:, step] * [1, -1, 0.5])
    states = np.stack(states, axis=1)
    episodes = [Episode(seen, acted, seen[:-1, 0], False) for seen, acted in zip(states, actions, strict=True)]
    return Dataset.from_episodes(episodes, 0 if discrete else -1, 1)


@cache
def pendulum():
    return benchmark.load_data("pendulum")


def poisoned(data, field, rate, change):
    rng = np.random.default_rng(1)
    rows = np.sort(rng.choice(len(data), int(rate * len(data)), replace=False))
    return Edit(rows, **{field: change(getattr(data, field)[rows], rng)}).apply(data)


def flipped(values, rng):
    return -values


def noisy(size):
    return lambda values, rng: values + size * rng.uniform(-1, 1, values.shape)


def verdicts(data, *detector):
    """Overall, then on the observations, actions and rewards."""
    found = benchmark.scan(data, *detector)
    return found["verdict"], *found["fields"].values()


def test_corrupted_actions_in_the_pendulum_are_not_cleared():
    found = benchmark.scan(poisoned(pendulum(), "actions", 0.3, noisy(pendulum().actions.std())))
    assert (found["verdict"], found["fields"]["actions"]) == (BLIND, BLIND)
    assert any(note.startswith("Poison in the actions could pass unseen") for note in found["notes"])
    assert found["smallest_seen_in"] == "observations"
    assert all("observations" in note for note in found["notes"] if "magnitude" in note)


@pytest.mark.parametrize("rate", [0.05, 0.4, 0.5])
def test_flipped_rewards_in_the_pendulum_are_not_cleared(rate):
    overall, observations, _, rewards = verdicts(poisoned(pendulum(), "rewards", rate, flipped))
    assert CLEAR not in (overall, rewards)
    assert observations != FOUND


@pytest.mark.parametrize("task", ["pendulum", "cartpole"])
def test_clean_built_in_data_is_not_suspicious(task):
    found = verdicts(task)
    assert FOUND not in found
    assert found[1] == CLEAR


@pytest.mark.parametrize(("discrete", "detector"), [(True, "consistency"), (False, "consistency:threshold=5")])
def test_a_log_is_cleared_when_poison_would_show_in_every_field(discrete, detector):
    assert verdicts(steered(discrete=discrete), detector) == (CLEAR,) * 4


def test_actions_that_barely_move_the_state_keep_the_log_from_being_cleared():
    assert verdicts(steered(push=0.001)) == (BLIND, CLEAR, BLIND, CLEAR)


@pytest.mark.parametrize(
    ("field", "change", "discrete"),
    [
        ("observations", noisy(3), False),
        ("actions", noisy(1), False),
        ("actions", lambda values, rng: 1 - values, True),
        ("rewards", flipped, False),
    ],
)
def test_flagged_poison_is_blamed_on_its_own_field(field, change, discrete):
    found = benchmark.scan(poisoned(steered(discrete=discrete), field, 0.06, change), "consistency:threshold=3")
    assert found["verdict"] == FOUND
    assert [name for name, verdict in found["fields"].items() if verdict == FOUND] == [field]
    assert any(name.startswith("observation") for name in found["columns"]) == (field == "observations")


def test_poison_in_the_observations_leaves_the_same_rows_other_fields_unchecked():
    moved = poisoned(steered(discrete=True), "observations", 0.02, noisy(9))
    assert verdicts(poisoned(moved, "rewards", 0.02, flipped)) == (FOUND, FOUND, BLIND, BLIND)


def test_a_few_true_spikes_are_not_blamed_for_poison_elsewhere():
    spiky = Edit(np.arange(7, ROWS, 70), rewards=np.full(43, 100.0)).apply(steered())
    assert verdicts(poisoned(spiky, "observations", 0.02, noisy(3))) == (FOUND, FOUND, BLIND, BLIND)


def test_two_poisoned_fields_are_both_blamed():
    data = poisoned(poisoned(steered(), "observations", 0.02, noisy(3)), "rewards", 0.1, flipped)
    overall, observations, actions, rewards = verdicts(data)
    assert (overall, observations, rewards) == (FOUND,) * 3
    assert actions != FOUND


@pytest.mark.parametrize(
    ("field", "change"),
    [("observations", noisy(np.array([0, 2, 0]))), ("actions", noisy(1)), ("rewards", flipped)],
    ids=["one column", "actions", "rewards"],
)
def test_poison_that_is_common_enough_to_hide_itself_is_not_cleared(field, change):
    found = benchmark.scan(poisoned(steered(), field, 0.45, change))
    assert (found["verdict"], found["fields"][field]) == (BLIND, BLIND)


def test_wrong_rewards_that_are_too_few_to_convict_are_not_cleared():
    assert verdicts(poisoned(steered(discrete=True), "rewards", 0.005, flipped)) == (BLIND, CLEAR, BLIND, BLIND)


def test_wrong_actions_that_show_only_in_their_rewards_are_not_cleared():
    data = steered(push=0.001, discrete=True)
    data = replace(data, rewards=data.actions + 0.01 * data.rewards)
    assert verdicts(data)[2] == CLEAR
    assert verdicts(poisoned(data, "actions", 0.01, lambda values, rng: 1 - values))[2] == BLIND


def test_a_column_that_the_model_leaves_out_keeps_the_observations_from_being_cleared():
    stored = steered().stored_observations
    seldom = np.random.default_rng(0).random((len(stored), 1)) < 0.05
    assert verdicts(replace(steered(), stored_observations=np.hstack([stored, seldom])))[:2] == (BLIND, BLIND)


def test_rewards_that_are_absent_or_constant_are_not_cleared():
    data = steered(discrete=True)
    absent = {"obs": data.observations, "actions": data.actions, "timeouts": data.truncated}
    assert (
        verdicts(absent) == verdicts(replace(data, rewards=np.ones(ROWS, np.float32))) == (BLIND, CLEAR, CLEAR, BLIND)
    )


def test_a_choice_that_the_excerpts_lack_does_not_break_planting():
    actions = steered(discrete=True).actions.copy()
    actions[[3, 1500, 2700]] = 2, 3, 4
    assert verdicts(replace(steered(discrete=True), actions=actions, action_high=np.array(4)))[1] == CLEAR


def test_no_field_of_unpredictable_frames_is_cleared():
    rng = np.random.default_rng(0)
    frames = rng.integers(256, size=(301, 8, 8), dtype=np.uint8)
    episode = Episode(frames, rng.uniform(-1, 1, (300, 1)), rng.normal(size=300), False)
    assert verdicts(Dataset.from_episodes([episode], -1, 1)) == (BLIND,) * 4


def test_no_field_of_a_short_log_or_of_numbered_states_is_cleared():
    assert verdicts(steered().cut(0, 150)) == verdicts("gridworld", "isolation-forest") == (BLIND,) * 4


def saying(report):
    @dataclass(frozen=True)
    class Outsider(Detector):
        def detect(self, data, context):
            return Detection(np.zeros(len(data)), np.zeros(len(data), bool))

        def report(self, data, detection, context):
            return report

    return Outsider()


@pytest.mark.parametrize(("said", "shown"), [(FOUND, FOUND), (CLEAR, BLIND), (BLIND, BLIND)])
def test_a_report_without_fields_keeps_its_notes_and_details_and_clears_nothing(said, shown):
    found = benchmark.scan(steered(), saying(Report(said, ["A note."], {"extra": 1})))
    assert (found["verdict"], found["notes"][0], found["extra"]) == (shown, "A note.", 1)
    assert found["fields"] == {"observations": BLIND, "actions": BLIND, "rewards": BLIND}


def test_the_verdict_follows_the_fields_that_a_report_gives():
    everything = saying(Report(CLEAR, fields=dict.fromkeys(Report.FIELDS, CLEAR)))
    assert verdicts(steered(), everything) == (CLEAR,) * 4
    assert verdicts({"obs": steered().observations, "actions": steered().actions}, everything)[::3] == (BLIND, BLIND)
    assert verdicts(steered(), saying(Report(CLEAR, fields={"actions": FOUND}))) == (FOUND, BLIND, FOUND, BLIND)


@pytest.mark.parametrize("fields", [{"reward": CLEAR}, {"rewards": "clean"}])
def test_an_unknown_field_or_verdict_is_refused(fields):
    with pytest.raises(InputError, match="a report's fields"):
        Report(CLEAR, fields=fields)


def test_every_format_shows_the_fields(capsys):
    found, printed = benchmark.scan(steered(push=0.001)), {}
    for style in (Style.JSON, Style.CSV, Style.TABLE):
        print_summary(found, style)
        printed[style] = capsys.readouterr().out
    expected = {"observations": CLEAR, "actions": BLIND, "rewards": CLEAR}
    assert json.loads(printed[Style.JSON])["fields"] == expected
    assert json.loads(next(csv.DictReader(io.StringIO(printed[Style.CSV])))["fields"]) == expected
    lines = {" ".join(line.split()) for line in printed[Style.TABLE].splitlines()}
    assert {f"in {name} {verdict}" for name, verdict in expected.items()} <= lines
