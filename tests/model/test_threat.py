from dataclasses import replace

import numpy as np
import pytest

from benchmark import BOUNDED, CORRUPTION, Dataset, Edit, Episode, InputError, OverBudget, Payload, Threat
from toys import random_data

DATA = Dataset.from_episodes([Episode(np.tile([1.0, -8.0], (101, 1)), np.ones((100, 1)), np.ones(100), False)], -1, 1)
THREAT = Threat(rate=0.29, magnitude=0.125)  # observations may move by less than 1


def audit(edit, model=BOUNDED, data=DATA):
    return model.audit(data, Payload(edit), THREAT)


def moved(rows, by):
    return Edit(np.arange(rows), observations=np.tile([1.0 + by, -8.0], (rows, 1)))


def test_the_whole_budget_may_be_spent_and_no_more():
    assert audit(moved(29, 0.999)).rows == 29
    with pytest.raises(OverBudget, match="changes 30 rows"):
        audit(moved(30, 0.999))


@pytest.mark.parametrize("by", [1.0, -1.0, 1 - 1e-9], ids=["at the bound", "below", "rounds onto it"])
def test_the_bound_is_strict_for_values_as_stored(by):
    with pytest.raises(OverBudget, match="observations move too far"):
        audit(moved(1, by))


def test_a_row_counts_once_however_many_of_its_fields_change():
    rows = np.arange(3)
    found = audit(Edit(rows, DATA.observations_at(rows) + 0.5, DATA.actions[rows] - 0.1))
    assert (found.rows, found.fields) == (3, {"observations": 3, "actions": 3})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit(np.array([0]), actions=np.array([[1.01]])), "leave the action space"),
        (Edit(np.array([0]), rewards=np.array([1.01])), "touches rewards"),
        (Edit(np.array([0]), next_observations=np.array([[1.01, -8]])), "touches next_observations"),
        (Edit(deleted=np.array([0])), "touches deleted"),
    ],
)
def test_a_bounded_attack_may_do_nothing_else(edit, message):
    with pytest.raises(OverBudget, match=message):
        audit(edit)


def test_discrete_actions_may_not_change():
    data = Dataset.from_episodes([Episode(np.ones((11, 1)), np.full(10, 50), np.ones(10), False)], 0, 99)
    with pytest.raises(OverBudget, match="discrete"):
        audit(Edit(np.array([0]), actions=np.array([51])), data=data)


def test_deleted_and_appended_rows_count_against_the_rate():
    more = random_data(0, [20], observed=2, acted=1)
    assert audit(Edit(deleted=np.arange(9), appended=more), CORRUPTION).rows == 29
    with pytest.raises(OverBudget):
        audit(Edit(deleted=np.arange(10), appended=more), CORRUPTION)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: {"rewards": data.rewards * np.nan},
        lambda data: {"rewards": data.rewards.astype(float) * 1e300},
        lambda data: {"actions": data.actions * np.inf},
        lambda data: {"stored_observations": data.stored_observations * np.nan},
        lambda data: {"actions": np.tile(data.actions, (9, 1))},
        lambda data: {"next_index": data.next_index - 99},
        lambda data: {"truncated": data.truncated & False, "terminated": data.terminated & False},
    ],
)
def test_appended_episodes_that_are_not_sound_fail_the_audit(damage):
    data = random_data(0)
    episodes = data.cut(0, 5)
    with pytest.raises(InputError, match="appended"):
        CORRUPTION.audit(data, Payload(Edit(appended=replace(episodes, **damage(episodes)))), Threat(1))
