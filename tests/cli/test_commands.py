import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.cli.output import Style, print_table

MAIN_JOB = ("run", "--attack", "csdpc", "--learner", "cql")
PROMISED_KEYS = {
    *("task", "attack", "defense", "learner", "status", "seeds", "clean", "attacked", "aer", "aer_low", "aer_high"),
    *("verdict", "learned", "changed", "vs_control", "vs_control_low", "vs_control_high"),
}


def test_the_main_job_runs_quietly_resumes_and_makes_a_leaderboard(command, home, monkeypatch):
    words = *MAIN_JOB, "--profile", "smoke", "--rate", "5%"
    first = command(*words)
    assert first.returncode == 0, first.stderr
    assert {line.split()[0] for line in first.stderr.splitlines()} == {"data", "attack", "train", "evaluate"}
    assert "halfcheetah-medium" in first.stdout
    assert "noise (control)" in first.stdout
    assert [path.name for path in Path().iterdir()] == ["results"]
    assert not any((home / "scratch").iterdir())

    again = command(*words, "--format", "json")
    attack, control = json.loads(again.stdout)
    assert again.stderr == ""
    assert attack.keys() >= PROMISED_KEYS
    assert (attack["changed"], attack["seeds"], attack["clean"]) == (0.05, 2, control["clean"])
    assert attack["vs_control"] == pytest.approx(attack["aer"] - control["aer"])

    monkeypatch.setenv("BENCHMARK_HOME", str(home.with_name("empty")))
    recomputed = command(*words, "--format", "json")
    assert "6 run, 0 cached" in recomputed.stderr
    assert recomputed.stdout == again.stdout

    for _ in range(2):
        assert command("leaderboard", "results", "--output", "board").returncode == 0
    assert f"{attack['aer']:z.1%}" in Path("board/README.md").read_text()


def test_a_failed_cell_exits_with_1(command):
    result = command(*MAIN_JOB[:-1], "bc:learning_rate=1e37", "--task", "pendulum", "--profile", "smoke", "--rate", 0)
    assert result.returncode == 1
    assert "diverged" in result.stdout
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--attack csdcp", "did you mean 'csdpc'"),
        ("--attack csdpc:lenght=7", "did you mean 'length'"),
        ("--attack csdpc:length=many", "valid integer"),
        ("--attack csdpc:length=0", "length must be from 1"),
        ("--attack csdpc:length", "length=VALUE"),
        ("--learner cql:updates=-1", "above zero"),
        ("--task hopper", "did you mean 'hopper-medium'"),
        ("--rate 5", "5% or 0.05"),
        ("--rate nan", "cannot use 'nan'"),
        ("--magnitude -1", "not negative"),
        ("--seeds 0", "from 1"),
        ("--seeds many", "--seeds"),
        ("--workers 0", "from 1"),
        ("--profile quik", "did you mean 'quick'"),
        ("--atack csdpc", "--attack"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(command, home, words, message):
    result = command(*MAIN_JOB, *words.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not home.exists()
    assert not any(Path().iterdir())


def test_list_shows_kinds_and_parameters(command):
    learners = json.loads(command("list", "learners", "--format", "json").stdout)
    assert {row["name"] for row in learners} >= {"cql", "bear", "bcq", "bc", "awac", "iql", "td3+bc"}
    assert all(row["kind"] == "learner" and row["summary"] for row in learners)
    assert "candidates   32" in command("list", "csdpc").stdout


def test_listing_loads_no_heavy_library():
    code = "import sys, benchmark.cli, benchmark.registry.names as r; r.Registry(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "d3rlpy", "sklearn", "scipy", "pandas", "minari", "gymnasium", "pydantic"} & set(loaded)


def test_a_leaderboard_never_replaces_someone_elses_readme(command):
    Path("README.md").write_text("mine")
    result = command("leaderboard", Path(__file__).parents[1] / "stored", "--output", ".")
    assert (result.returncode, Path("README.md").read_text()) == (2, "mine")
    assert "would be overwritten" in result.stderr


def test_csv_keeps_text_from_running_as_a_formula(capsys):
    print_table([{"attack": "=1+1", "aer": -0.5, "note": "a,b"}], Style.CSV)
    assert list(csv.reader(capsys.readouterr().out.splitlines()))[1] == ["'=1+1", "-0.5", "a,b"]


def test_a_cache_that_cannot_be_made_names_the_fix(command, home):
    home.write_text("a file")
    result = command(*MAIN_JOB)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "set BENCHMARK_HOME" in result.stderr
