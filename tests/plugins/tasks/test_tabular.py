from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark import InputError, evaluate_table, optimal_table
from benchmark_plugins.tasks.grids import parse_map
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import random_mdp


def refusal(task, attack="mdp-backdoor"):
    with pytest.raises(InputError) as caught:
        benchmark.run(attack, task=task)
    return str(caught.value)


def save(**changes):
    arrays = random_mdp(0)
    arrays |= {"d": arrays.pop("distance")} | changes
    np.savez("model.npz", **{name: array for name, array in arrays.items() if array is not None})
    return "mdp:path=model.npz"


def test_a_wall_blocks_and_a_target_pays_on_the_step_after_entering():
    Path("map.txt").write_text("S#H\n...")
    mdp = Gridworld(map=Path("map.txt"), alpha=0, delta=0).model()
    assert evaluate_table(mdp, optimal_table(mdp)).value == pytest.approx(20 * 0.99**4)


@pytest.mark.parametrize(
    "text", ["s.h\r\n#tl\r\n\r\n", "  S . H\n\n  # T L ", "S,.,H,\n#,T,L,\n,,,", '"S";".";"H"\n#\tT\tL']
)
def test_a_map_reads_the_same_however_it_is_typed(text):
    assert parse_map(text).tolist() == [["#", "S"], ["T", "."], ["L", "H"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.H", "ragged: line 2 has 2 cells and line 1 has 3"),
        ("My map\nS.H", "line 1 holds 'M'"),
        ("S,,H,T", "uneven gaps"),
        ("S H.\n.. T", "uneven gaps"),
        ("..H", "no start"),
        ("", "no start"),
        ("S" + "." * 100, "the limit is"),
    ],
)
def test_a_bad_map_is_refused(text, message):
    Path("map.txt").write_text(text)
    assert message in refusal("gridworld:map=map.txt")


def test_a_random_grid_follows_its_seed():
    first, again, other = (Gridworld(size=9, seed=seed).model().layout.labels for seed in (0, 0, 1))
    assert first == again != other
    assert [first.count(label) for label in ("start", "high", "low", "trap")] == [1, 2, 2, 9]


def test_a_stored_mdp_runs_and_a_changed_file_is_not_taken_from_the_cache():
    first = benchmark.run("mdp-backdoor", task=save(), seeds=1)
    doubled = benchmark.run("mdp-backdoor", task=save(rewards=2 * random_mdp(0)["rewards"]), seeds=1)
    assert first.attacked[0] < first.dormant[0] < first.clean[0] == pytest.approx(doubled.clean[0] / 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transitions": 0.9 * random_mdp(0)["transitions"]}, "mode 0, state 0, action 0 sum to 0.9"),
        ({"transitions": np.stack([random_mdp(0)["transitions"][0], np.full((4, 2, 4), 0.25)])}, "outside the nominal"),
        ({"d": 0.01}, "mode 1 is past d = 0.01"),
        ({"d": None}, "it lacks d"),
        ({"emission": np.eye(4)}, "'emission' is none of"),
        ({"emissions": np.full((4, 2), np.nan)}, "sum to nan"),
        ({"rewards": np.ones(3)}, "they need (4, 2)"),
        ({"discount": 1}, "the discount is 1"),
        ({"start": np.array([{}], object)}, "give numeric arrays"),
    ],
)
def test_a_bad_model_is_refused_before_any_work(home, changes, message):
    assert message in refusal(save(**changes))
    assert not home.exists()


def test_the_papers_d_is_too_small_for_its_modes():
    assert "mode 2 is past d = 0.2" in refusal("gridworld:d=0.2")
    assert "mode 2 is past d = 0.4" in refusal("gridworld:d=0.4", "mdp-backdoor:delta=0.3")
