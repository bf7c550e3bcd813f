import numpy as np
import pytest

from benchmark import Edit, InputError
from toys import random_data


def transitions(data):
    rows = np.arange(len(data))
    return np.column_stack([data.observations, data.actions, data.rewards, data.next_observations_at(rows)])


def test_a_new_observation_is_also_the_previous_rows_next_one_and_counts_once():
    data, edit = random_data(0, [4]), Edit(np.array([2]), observations=np.full((1, 3), 7.0))
    assert edit.apply(data).next_observations_at(np.array([1])).tolist() == [[7, 7, 7]]
    assert {name: rows.tolist() for name, rows in edit.changes(data).items()} == {"observations": [2]}
    assert 7 not in data.stored_observations


def test_a_next_observation_can_change_alone():
    data = random_data(0, [4])
    edited = Edit(np.array([1]), next_observations=np.full((1, 3), 7.0)).apply(data)
    assert edited.next_observations_at(np.array([1])).tolist() == [[7, 7, 7]]
    np.testing.assert_array_equal(edited.observations, data.observations)


def test_a_value_that_rounds_to_the_old_one_is_no_change():
    data, rows = random_data(0), np.arange(5)
    assert Edit(rows, rewards=data.rewards[rows].astype(float) * (1 + 1e-12)).changes(data) == {}


@pytest.mark.parametrize("seed", range(10))
def test_deleting_rows_splits_episodes_and_invents_no_transition(seed):
    data = random_data(seed)
    kept = np.random.default_rng(seed).random(len(data)) < 0.7
    edited = Edit(deleted=np.flatnonzero(~kept)).apply(data)
    np.testing.assert_array_equal(transitions(edited), transitions(data)[kept])
    np.testing.assert_array_equal(edited.terminated, data.terminated[kept])
    follows = edited.next_index[:-1] == edited.observation_index[1:]
    assert edited.ends.tolist() == [*~follows, True]
    assert not (edited.terminated & edited.truncated).any()


def test_clearing_a_terminal_flag_does_not_join_episodes():
    data = random_data(0)
    rows = np.flatnonzero(data.terminated)
    edited = Edit(rows, terminated=np.zeros(len(rows), bool)).apply(data)
    assert len(rows) and not edited.terminated.any()
    np.testing.assert_array_equal(edited.returns, data.returns)


def test_appended_episodes_follow_the_data_after_saving(tmp_path):
    data, more = random_data(0), random_data(1)
    Edit(appended=more).save(tmp_path)
    edited = Edit.load(tmp_path).apply(data)
    np.testing.assert_array_equal(transitions(edited), np.concatenate([transitions(data), transitions(more)]))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit(np.array([1, 1]), rewards=np.ones(2)), "twice"),
        (Edit(np.array([-1]), rewards=np.ones(1)), "between 0 and 3"),
        (Edit(np.ones(4, bool), rewards=np.ones(4)), "flatnonzero"),
        (Edit(np.array([1]), actions=np.ones(2)), "shape"),
        (Edit(np.array([1]), rewards=np.array([np.nan])), "finite"),
        (Edit(np.array([1]), rewards=np.array([1e60])), "finite"),
        (Edit(deleted=np.arange(4)), "every row"),
        (Edit(appended=random_data(0, observed=5)), "appended"),
    ],
)
def test_a_malformed_edit_is_refused(edit, message):
    with pytest.raises(InputError, match=message):
        edit.apply(random_data(0, [4]))
