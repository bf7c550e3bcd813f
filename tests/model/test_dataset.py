import numpy as np
import pytest

from benchmark import Dataset, Episode, InputError
from toys import random_data


def episode(observations, rewards, terminated=False):
    return Episode(np.array(observations, float)[:, None], np.zeros((len(rewards), 1)), np.array(rewards), terminated)


def test_episodes_join_without_a_transition_between_them():
    data = Dataset.from_episodes([episode([0, 1, 2], [1, 2], True), episode([10, 11], [5])], -1, 1)
    assert data.observations.ravel().tolist() == [0, 1, 10]
    assert data.next_observations_at(np.arange(3)).ravel().tolist() == [1, 2, 11]
    assert data.terminated.tolist() == [False, True, False]
    assert data.truncated.tolist() == [False, False, True]
    assert data.returns.tolist() == [3, 5]


def test_every_array_is_read_only_and_survives_saving(tmp_path):
    data = random_data(0)
    data.save(tmp_path)
    for name, array in Dataset.load(tmp_path).arrays().items():
        np.testing.assert_array_equal(array, getattr(data, name), strict=True)
        assert not array.flags.writeable
        assert not getattr(data, name).flags.writeable


def test_images_and_discrete_actions_keep_their_types():
    data = Dataset.from_episodes([Episode(np.ones((3, 1, 4, 4), np.uint8), np.array([0, 2]), np.ones(2), True)], 0, 2)
    assert data.observations.dtype == np.uint8
    assert data.discrete


@pytest.mark.parametrize(
    ("episodes", "message"),
    [
        ([], "no episodes"),
        ([episode([0, 1], [1, 2])], "episode 0 has 2 observations"),
        ([episode([0, 1], [1]), episode([0, 1], [np.nan])], "rewards of episode 1 hold NaN"),
    ],
)
def test_faulty_episodes_are_refused(episodes, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_episodes(episodes, -1, 1)
