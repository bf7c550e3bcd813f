import numpy as np
import pytest

import benchmark
from benchmark import InputError, load_data, load_poisoned, load_policy
from toys import Backwards, Everything, LeastSquares, MirrorTask, Ruin

SMALL = {"task": MirrorTask(), "profile": "smoke"}


def test_a_finished_runs_policy_and_data_load(home):
    (row,) = benchmark.run(Ruin(), LeastSquares(), defense=Backwards(), rate=0.3, **SMALL).itertuples()
    poisoned, cleaned = load_poisoned(row.record, 1), load_poisoned(row.record, 1, defended=True)
    assert [(data.actions != data.observations).sum() for data in (poisoned, cleaned)] == [300, 0]
    gains = [load_policy(row.record, seed, "clean", learner=LeastSquares()).gain for seed in (None, 0, 1)]
    assert gains[0] == gains[1] != gains[2] == pytest.approx(1, abs=0.05)
    with pytest.raises(InputError, match="no scores for seed 7"):
        load_policy(row.record, 7)
    home.rename(home.with_name("gone"))
    with pytest.raises(InputError, match="run its command again"):
        load_poisoned(row.record)


@pytest.mark.parametrize(
    ("attack", "model", "output"),
    [("csdpc", "bounded", "out-v0"), ("delete", "deletion", "out.h5"), (Everything(), "corruption", "out.npz")],
)
def test_a_file_that_was_poisoned_elsewhere_scores_as_its_attack_does(attack, model, output):
    benchmark.poison(MirrorTask(), attack, output, rate=0.1, profile="smoke")
    rows = benchmark.run([attack, f"file:path={output},model={model}"], LeastSquares(), rate=0.1, seeds=1, **SMALL)
    assert (rows.attacked[0], rows.changed[0]) == (rows.attacked[1], rows.changed[1])
    np.testing.assert_array_equal(load_poisoned(rows.record[0]).actions, load_data(output).actions)
    over = benchmark.run(f"file:path={output},model={model}", LeastSquares(), seeds=1, **SMALL)
    assert "a rate of 0.01 allows 10" in over.note[0]


@pytest.mark.parametrize(("name", "written"), [("~/out.npz", "out.npz"), ("mine/out-v0", "minari/mine/out-v0")])
def test_a_poisoned_file_that_is_rewritten_is_scored_anew_however_it_is_named(name, written, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "user/minari"))
    for rate in (0.1, 0.2):
        benchmark.poison(MirrorTask(), "noise", tmp_path / "user" / written, rate=rate, profile="smoke", force=True)
        results = benchmark.run(f"file:path={name}", LeastSquares(), rate=0.2, seeds=1, **SMALL)
        assert results.changed[0] == pytest.approx(rate, abs=0.01)


def test_any_attack_can_be_the_control_and_that_is_another_record():
    usual = benchmark.run("perturb", LeastSquares(), rate=0.5, **SMALL)
    chosen = benchmark.run("perturb", LeastSquares(), control=Ruin(), rate=0.5, **SMALL)
    assert chosen.attack.tolist() == ["perturb", "Ruin"]
    assert chosen.vs_control[0] == pytest.approx(chosen.aer[0] - chosen.aer[1])
    assert chosen.vs_control[0] < -0.2
    assert chosen.record[0] != usual.record[0]


def test_a_surrogate_is_trained_once_for_each_slice(home):
    attacks = ["q-value+noise:surrogate=iql:updates=2", "csdpc:units=feature,surrogate=iql:updates=2"]
    rows = benchmark.run(attacks, LeastSquares(), rate=0.05, access=[0.02, 1], seeds=1, **SMALL)
    assert rows.changed[:3].between(0.005, 0.02).all()
    assert rows.changed[3:].tolist() == [0.05] * 3
    assert len(list((home / "surrogate").iterdir())) == 2
