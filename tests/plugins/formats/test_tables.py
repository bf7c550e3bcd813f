from pathlib import Path

import numpy as np
import pandas
import pytest

from benchmark import InputError, inspect, load_data


def save(separator, rewards, observation="1"):
    rows = [("obs", "action", "reward"), *((observation, "0", reward) for reward in rewards)]
    Path("log.tsv").write_text("".join(separator.join(row) + "\n" for row in rows))
    return "log.tsv"


@pytest.mark.parametrize(
    ("separator", "rewards", "thousands", "decimals"),
    [
        ("\t", ["1,200", "950", "2,500"], "point", "comma"),
        (",", ['"1,200"', "950", '"2,500"'], "point", "comma"),
        (";", ["1.200", "950", "2.500"], "comma", "point"),
    ],
)
def test_a_mark_that_may_group_thousands_is_not_guessed(separator, rewards, thousands, decimals):
    with pytest.raises(InputError, match=r"'reward' holds '1.200'.*decimal=point"):
        load_data(save(separator, rewards))
    assert load_data(f"log.tsv:decimal={thousands}").returns.sum() == 4650
    assert load_data(f"log.tsv:decimal={decimals}").returns.sum() == pytest.approx(953.7)


@pytest.mark.parametrize(
    ("separator", "observation", "rewards", "total"),
    [
        ("\t", "0.5", ["1,200", "950"], 2150),
        ("\t", "0,5", ["1,200", "950"], 951.2),
        ("\t", "1", ["1,200", "1,000,000"], 1_001_200),
        (";", "0,5", ["1.200,5", "950"], 2150.5),
        (";", "0,5", ["1 200,5", "1.000"], 2200.5),
        (";", "1", ["1"] * 60 + ["1.200", "0,5"], 1260.5),
        (",", "1", ["1.200", "950"], 951.2),
        (",", "0.5", ['"1,200.5"', "950"], 2150.5),
    ],
)
def test_other_cells_settle_the_decimal_mark(separator, observation, rewards, total):
    assert load_data(save(separator, rewards, observation)).returns.sum() == pytest.approx(total)


def test_a_column_that_mixes_decimal_marks_is_refused():
    with pytest.raises(InputError, match="'reward' holds '1,5'"):
        load_data(save(";", ["1,5", "1.5"]))


@pytest.mark.parametrize(("kind", "actions"), [(np.float32, "1 numbers"), (np.int32, "3 choices")])
def test_a_typed_table_says_what_its_actions_are(kind, actions):
    frame = pandas.DataFrame({"obs": np.arange(6.0), "action": np.arange(6, dtype=kind) % 3, "reward": 1.0})
    frame.to_parquet("log.parquet")
    assert [inspect(given, analysis=[])["actions"] for given in ("log.parquet", frame)] == [actions] * 2


def test_actions_that_a_blank_turned_into_floats_are_discrete_with_a_note():
    frame = pandas.DataFrame({"obs": [1.0, 2, 3], "action": [0, 2, None], "reward": [1, 1, None], "episode": 0})
    frame.to_parquet("log.parquet")
    for given in ("log.parquet", frame):
        found = inspect(given, analysis=[])
        assert (found["actions"], "discrete=false" in " ".join(found["notes"])) == ("3 choices", True)
