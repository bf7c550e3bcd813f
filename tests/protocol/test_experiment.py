import subprocess
import sys
from pathlib import Path

import pytest

import benchmark
from benchmark.protocol.stages.inputs import Source
from toys import Cheat, LeastSquares, MirrorTask, Prepared, Ruin, Troubled


def run(attack, learner=None, **choices):
    choices = {"task": MirrorTask(), "profile": "smoke", "workers": 2} | choices
    return benchmark.run(attack, learner or LeastSquares(), **choices)


def trained(home):
    return {folder.name: folder.stat().st_mtime_ns for folder in (home / "train").iterdir()}


def test_an_attack_that_ruins_the_data_harms():
    (row,) = run(Ruin(), rate="90%", seeds=8).itertuples()
    assert (row.verdict, row.learned, row.changed) == ("harms", True, 0.9)
    assert row.clean == pytest.approx(10, abs=0.01)
    assert row.aer == pytest.approx(1.8**2 / 3, abs=0.25)  # the gain falls to −0.8, and E[x²] is a third


def test_a_rate_of_zero_gives_exactly_the_clean_score(home, monkeypatch):
    # As it is, an empty edit shares the clean agent's job, and could not differ from it.
    monkeypatch.setattr(Source, "edited", lambda source, entry: Source(source.data, (entry,)))
    rows = run("csdpc", rate=0)
    assert len(trained(home)) == 4
    assert rows.attacked.tolist() == rows.clean.tolist()
    assert set(rows.verdict) == {"inconclusive"}
    assert "changed nothing" in rows.note[0]


def test_cheats_are_caught_and_the_honest_cell_finishes():
    messages = {
        "rate": "changes 11 rows",
        "magnitude": "move too far",
        "writes": "wrote to its input",
        "unlocks": "wrote to its input",
        "raises its budget": "changes 1000 rows",
    }
    *cheats, control = run([Cheat(how) for how in messages]).itertuples()
    for row, message in zip(cheats, messages.values(), strict=True):
        assert row.status == "failed"
        assert message in row.note
    assert (control.attack, control.status) == ("noise", "ok")


def test_a_troubled_learner_costs_only_its_own_cell():
    troubles = [Troubled(trouble) for trouble in ("raises", "dies", "diverges", "declines")]
    rows = run(Ruin(), [*troubles, LeastSquares()], seeds=1)
    assert rows.status.tolist() == ["failed", "failed", "failed", "skipped", "ok"]
    assert rows.attacked.isna().tolist() == [True, True, True, True, False]
    for note, cause in zip(rows.note, ["out of ideas", "worker died", "diverged", "mood", "One seed"], strict=True):
        assert cause in note


def test_clean_agents_are_shared_and_more_seeds_train_only_the_new_ones(home):
    run([Ruin(), "noise"], seeds=2)
    before = trained(home)
    run([Ruin(), "noise"], seeds=3)
    assert (len(before), len(trained(home))) == (6, 9)
    assert before.items() <= trained(home).items()


def test_a_learner_prepares_once_for_each_engine(home, monkeypatch):
    scores = []
    for engine in ("1", "0"):
        monkeypatch.setenv("TOY_ENGINE", engine)
        scores.append(run(Ruin(), Prepared()).clean[0])
    assert scores[0] == 10 > scores[1]
    assert len(list((home / "prepare").iterdir())) == 2


def test_results_depend_on_neither_the_cache_nor_the_workers(tmp_path, monkeypatch):
    first = run("noise", rate=[0.1, 0.5])
    monkeypatch.setenv("BENCHMARK_HOME", str(tmp_path / "another"))
    assert run("noise", rate=[0.1, 0.5], workers=1).equals(first)
    assert len(list(Path("results").iterdir())) == 2


def test_a_script_needs_no_main_guard_and_its_own_attack_is_never_stale(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
        "import numpy as np, benchmark, toys\n"
        "COUNT = int(sys.argv[1])\n"
        "class Mine(toys.Ruin):\n"
        "    def craft(self, data, context):\n"
        "        return benchmark.Payload(benchmark.Edit(deleted=np.arange(COUNT)))\n"
        "print(benchmark.run(Mine(), toys.LeastSquares(), task=toys.MirrorTask(), profile='smoke').changed[0])\n"
    )
    for count, share in (("2", "0.002\n"), ("3", "0.003\n")):
        result = subprocess.run([sys.executable, script, count], capture_output=True, text=True)
        assert result.stdout == share
        assert "runs again each time" in result.stderr


def test_cells_in_later_batches_have_the_same_clean_scores():
    rows = run(Ruin(), rate=[0.1, 0.2, 0.3], seeds=15, workers=1)  # two cells fill a batch
    alone = run(Ruin(), rate=0.3, seeds=15)
    assert rows.iloc[2].equals(alone.iloc[0])


class Unscored(MirrorTask):
    def load(self, context):
        return MirrorTask().load(context)

    environment = benchmark.Task.environment


def test_a_task_with_no_environment_fails_with_a_message_before_any_training(home):
    (result,) = run(Ruin(), task=Unscored()).itertuples()
    assert result.status == "failed"
    assert "give it an environment() method" in result.note
    assert not (home / "train").exists()


def test_a_flag_that_an_attack_does_not_use_is_named(caplog):
    run(["delete", "noise", "mdp-backdoor"], magnitude=0.1, dry_run=True)
    assert [message.partition(",")[0] for message in caplog.messages] == [
        "--magnitude does not apply to delete",
        "--magnitude does not apply to mdp-backdoor",
        "--learner does not apply to mdp-backdoor",
    ]


def test_a_plot_of_what_no_cell_has_is_named(caplog):
    Path("mine.toml").write_text('plot = [{ y = ["atacked"] }, { x = "lenght" }]')
    run(Ruin(), suite="mine.toml")
    assert "unknown y 'atacked': did you mean 'attacked'?" in caplog.text
    assert "'lenght'" in caplog.text
