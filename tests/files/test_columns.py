import numpy as np
import pytest

from benchmark import Columns, InputError

STATES = np.arange(6.0)[:, None]


def read(columns=None, **table):
    table = {"observations": STATES, "actions": np.full((6, 1), 0.5), "rewards": np.arange(6.0)} | table
    return (columns or Columns()).read(
        {name: np.asarray(values) for name, values in table.items() if values is not None}
    )


def episodes(log):
    """Each episode's observations, with the last one if it is known, and how it ended."""
    data, found, start = log.data, [], 0
    following = data.next_observations_at(np.arange(len(data)))[:, 0]
    for end in np.flatnonzero(data.ends):
        seen = [*data.observations[start : end + 1, 0], *([following[end]] if data.has_next[end] else [])]
        found.append(("".join(f"{value:g}" for value in seen), "fell" if data.terminated[end] else "cut"))
        start = end + 1
    assert not (data.terminated & data.truncated).any()
    return found


def marks(text):
    return [int(digit) for digit in text]


def following(text):
    return np.array(marks(text), float)[:, None]


@pytest.mark.parametrize(
    ("table", "expected", "assumed"),
    [
        ({"terminals": marks("001000"), "timeouts": marks("001001")}, [("012", "fell"), ("345", "cut")], None),
        (
            {"terminals": marks("010000"), "timeouts": marks("000100")},
            [("01", "fell"), ("23", "cut"), ("45", "cut")],
            None,
        ),
        (
            {"terminals": marks("110000"), "timeouts": marks("001001")},
            [("0", "fell"), ("1", "fell"), ("2", "cut"), ("345", "cut")],
            None,
        ),
        (
            {"terminals": marks("000001"), "next_observations": following("129457")},
            [("0129", "cut"), ("3457", "fell")],
            "were cut",
        ),
        (
            {"terminals": marks("000000"), "timeouts": marks("001001"), "next_observations": following("189457")},
            [("0129", "cut"), ("3457", "cut")],
            "so they stay",
        ),
        ({"terminals": marks("001001")}, [("012", "fell"), ("345", "fell")], "no time-limit flag"),
        (
            {"dones": marks("010110")},
            [("01", "cut"), ("23", "cut"), ("4", "fell"), ("5", "cut")],
            "2 steps count as timed out",
        ),
        ({"dones": marks("010001")}, [("01", "fell"), ("2345", "fell")], "count as falls"),
        ({"episode_starts": marks("100100")}, [("012", "cut"), ("345", "cut")], "does not tell a fall"),
        ({"Episode ID": list("aabbbb"), "terminated": marks("010000")}, [("01", "fell"), ("2345", "cut")], None),
        ({"t": marks("012301"), "terminals": marks("000000")}, [("0123", "cut"), ("45", "cut")], None),
        ({}, [("012345", "cut")], "one episode"),
        (
            {"observations": np.arange(8.0), "terminals": marks("010000"), "timeouts": marks("000001")},
            [("012", "fell"), ("34567", "cut")],
            None,
        ),
    ],
)
def test_episodes_end_where_the_log_says(table, expected, assumed):
    log = read(**table)
    assert episodes(log) == expected
    assert assumed in " ".join(log.assumptions) if assumed else not log.assumptions
    assert log.data.returns.sum() == 15


def test_a_poisoned_next_observation_stays_with_its_row():
    data = read(terminals=marks("000000"), timeouts=marks("001001"), next_observations=following("189457")).data
    assert data.next_observations_at(np.arange(6)).ravel().tolist() == marks("189457")
    assert data.observations.ravel().tolist() == marks("012345")


def test_a_row_with_no_action_closes_its_episode():
    blank = np.array([1, 1, np.nan, 1, 1, 1])
    log = read(Columns(ends="terminated"), actions=blank, rewards=blank, episode=marks("000111"))
    assert (episodes(log), log.data.returns.tolist()) == ([("012", "fell"), ("345", "fell")], [2, 3])


def test_a_horizon_splits_a_log_that_has_no_time_limit_flag():
    assert episodes(read(Columns(horizon=2), terminals=marks("100000"))) == [
        ("0", "fell"),
        ("12", "cut"),
        ("34", "cut"),
        ("5", "cut"),
    ]


def test_numbered_grouped_and_mapped_columns_join_in_order():
    numbered = {f"Obs[{number}]": np.full(6, number) for number in (10, 2, 1)}
    assert read(observations=None, **numbered).data.observations[0].tolist() == [1, 2, 10]
    assert read(observations=None, **{"state/b": STATES + 1, "state/a": STATES}).data.observations[2].tolist() == [2, 3]
    mapped = read(
        Columns(observations="y+pos_*", actions="r"), actions=None, y=np.ones(6), pos_x=np.zeros(6), r=np.full(6, 0.25)
    ).data
    assert (mapped.observations[0].tolist(), mapped.actions[0], mapped.rewards[5]) == ([1, 0], 0.25, 5)


def test_types_and_shapes_are_settled():
    data = read(rewards=np.arange(6.0)[:, None], actions=[1.0, -1, 1, -1, 1, 2.5], timeouts=marks("001000")).data
    assert (data.rewards.shape, data.actions.shape, data.discrete) == ((6,), (6, 1), False)
    assert {array.dtype for array in (data.rewards, data.actions, data.stored_observations)} == {np.dtype(np.float32)}
    assert (data.action_low, data.action_high) == (-2.5, 2.5)
    assert not read(actions=[1, -1, 1, -1, 1, 1]).data.discrete
    assert read(actions=marks("002020")).data.action_high == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"rewards": np.zeros(5)}, "6 actions and 5 rewards"),
        ({"observations": np.zeros(9)}, "6 actions and 9 observations"),
        ({"actions": [0, 0, 0, np.nan, np.nan, 0]}, "actions hold NaN, infinity or a blank in 2 rows, first in row 3"),
        ({"observations": [0, 0, 1e300, 0, 0, 0]}, "observations hold NaN.*row 2"),
        ({"observations": None}, "no column holds the observations"),
        ({"states": STATES}, "both 'observations' and 'states'"),
        ({"rewards": list("1234x6")}, "holds 'x' in row 4"),
        ({"rewards": ["(1.5)"] * 6}, "write a plain number"),
        ({"terminals": marks("000200")}, "holds 2 in row 3"),
        ({"episode": marks("010101")}, "sort the rows"),
        ({"episode": marks("000000"), "step": marks("021345")}, "goes back at row 2"),
        ({"rewards": np.zeros((6, 9))}, "episodes end to end"),
    ],
)
def test_a_bad_log_is_refused_with_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        _ = read(**table).data


@pytest.mark.parametrize(
    "closing",
    [
        {"episode_terminals": marks("001001")},
        {"timeouts": marks("001001")},
        {"episode": marks("000111")},
        {"is_first": marks("100100")},
        {"step": marks("012012")},
    ],
)
def test_a_terminal_flag_that_stays_on_ends_one_episode(closing):
    log = read(terminals=marks("011011"), **closing)
    assert episodes(log) == [("012", "fell"), ("345", "fell")]
    assert "2 terminal flags end nothing" in log.assumptions[0]


def test_an_agent_may_leave_the_goal_before_its_time_is_up():
    log = read(terminals=marks("011110"), timeouts=marks("001001"))
    assert episodes(log) == [("012", "fell"), ("345", "cut")]


@pytest.mark.parametrize("others", [{}, {"timeouts": marks("000001")}])
def test_episodes_of_one_step_stay_apart_with_a_note(others):
    log = read(terminals=marks("111111"), **others)
    assert len(episodes(log)) == 6
    assert "5 episodes of one step" in log.assumptions[0]


@pytest.mark.parametrize("flag", ["timeouts", "terminals"])
def test_the_following_episodes_first_observation_is_no_next_observation(flag):
    log = read(observations=following("567012"), next_observations=following("670123"), **{flag: marks("001001")})
    assert [seen for seen, _ in episodes(log)] == ["567", "0123"]
    assert "left out" in log.assumptions[-1]


def test_a_long_trajectory_that_was_cut_keeps_its_next_observations():
    log = read(next_observations=following("123456"), timeouts=marks("001001"))
    assert episodes(log) == [("0123", "cut"), ("3456", "cut")]
    assert "so it stays" in log.assumptions[-1]


def test_regular_terminal_flags_without_rewards_are_a_time_limit():
    assert episodes(read(rewards=None, terminals=marks("001001"))) == [("012", "cut"), ("345", "cut")]
    assert read(Columns(ends="terminated"), rewards=None, terminals=marks("001001")).data.terminated.sum() == 2
    assert read(rewards=None, terminals=marks("010001")).data.terminated.sum() == 2


@pytest.mark.parametrize("rewards", [None, np.ones((2, 3))])
@pytest.mark.parametrize("actions", [np.ones((2, 3, 2)), np.ones((2, 3), int)])
@pytest.mark.parametrize(("size", "seen"), [(6, ["012", "345"]), (8, ["0123", "4567"])])
def test_an_axis_of_episodes_is_read_once_the_horizon_confirms_it(rewards, actions, size, seen):
    table = {"observations": np.arange(size).reshape(2, -1, 1), "actions": actions, "rewards": rewards}
    with pytest.raises(InputError, match=r"2 episodes of 3 steps.*horizon=3"):
        read(**table)
    assert episodes(read(Columns(horizon=3), **table)) == [(each, "cut") for each in seen]
