from pathlib import Path

import pytest

import benchmark
from benchmark import InputError
from benchmark.registry.names import Registry
from toys import LeastSquares, MirrorTask, Ruin

SUITE = """
learner = "bc"
Rate = [0.1, "20%"]
seeds = 7
plot = [{ x = "rate", y = ["clean", "attacked"], title = "$x_$" }, { kind = "curves" }, { kind = "grid" }, {}]

[[grid]]
attack = "csdpc"
task = ["pendulum", "not-there"]

[[grid]]
attack = "delete"
task = "pendulum"
rate = 0.3
claimed = { aer = 0.9 }
"""


def planned(text, **flags):
    Path("suite.toml").write_text(text)
    return benchmark.run(suite="suite.toml", dry_run=True, **flags)


def test_grids_inherit_and_a_missing_task_is_skipped_with_the_reason():
    rows = planned(SUITE)
    cells = [
        (task, attack, rate)
        for task in ("pendulum", "not-there")
        for rate in (0.1, 0.2)
        for attack in ("csdpc", "noise")
    ]
    assert list(zip(rows.task, rows.attack, rows.rate, strict=True)) == [*cells, ("pendulum", "delete", 0.3)]
    assert set(rows.seeds) == {7}
    assert set(rows.status[rows.task == "not-there"]) == {"skipped"}
    assert "not installed" in rows.note[4]


def test_flags_override_and_a_claim_stays_only_with_its_own_cell():
    planned(SUITE)
    choices = {"suite": "suite.toml", "profile": "smoke", "seeds": 2}
    rows = benchmark.run(task=MirrorTask(), learner=LeastSquares(), **choices)
    assert (len(rows), set(rows.status), "claimed_aer" in rows) == (5, {"ok"}, False)
    assert sorted(path.name for path in Path("results/plots").iterdir()) == ["suite-1-sweep.png", "suite-4-sweep.png"]
    assert benchmark.run("delete", **choices).claimed_aer.fillna(0).tolist() == [0, 0, 0, 0, 0.9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('atack = "csdpc"', "unknown key 'atack': did you mean 'attack'"),
        ("[[grid]]\nseeds = 3", "unknown key 'seeds'"),
        ('plot = [{ colour = "red" }]', "unknown key 'colour'"),
        ("attack = csdpc", "not UTF-8 TOML.*line 1"),
        ("attack = 3", "attack: input should be"),
        ('attack = "csdpc"\nATTACK = "noise"', "given twice"),
        ('attack = "csdpc"', "needs a learner"),
        ('attack = "csdpc"\ntask = "pendulm"', "did you mean 'pendulum'"),
        ("", "no attack was given"),
    ],
)
def test_a_bad_suite_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        planned(text)


@pytest.mark.parametrize("name", Registry().components["suite"])
def test_every_shipped_suite_plans_with_nothing_skipped(name):
    assert set(benchmark.run(suite=name, dry_run=True, profile="smoke").status) == {"to run"}


def test_a_dry_run_without_an_attack_counts_one_agent_for_each_seed(command):
    result = command("run", "--attack", "none", "--learner", "bc", "--seeds", "7", "--dry-run")
    assert "7 train, 7 evaluate" in result.stdout + result.stderr


def test_a_dry_run_does_no_work_and_says_what_is_cached(home):
    choices = {"task": MirrorTask(), "profile": "smoke"}
    assert benchmark.run(Ruin(), LeastSquares(), dry_run=True, **choices).cached[0] == 0
    assert not home.exists()
    assert not any(Path().iterdir())
    benchmark.run(Ruin(), LeastSquares(), **choices)
    rows = benchmark.run([Ruin(), "noise"], LeastSquares(), dry_run=True, **choices)
    assert (rows.status.tolist(), rows.cached.tolist()) == (["cached", "to run"], [1, pytest.approx(0.4)])
