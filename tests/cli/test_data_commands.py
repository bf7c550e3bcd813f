import csv
import json
from pathlib import Path

import numpy as np
import pytest

from toys import swinging

TOYS = f"""
import sys; sys.path.append({str(Path(__file__).parents[1])!r})
import benchmark, toys

@benchmark.hookimpl
def benchmark_learners():
    return {{"fit": toys.LeastSquares(), "troubled": toys.Troubled()}}

@benchmark.hookimpl
def benchmark_tasks():
    return {{"mirror": toys.MirrorTask()}}
"""
RUN = ("run", "--attack", "delete", "--task", "mirror", "--profile", "smoke", "--plugin", "mine.py", "--learner", "fit")


@pytest.fixture(autouse=True)
def data():
    data = swinging()
    np.savez("log.npz", obs=data.observations, actions=data.actions, rewards=data.rewards, timeouts=data.truncated)
    Path("mine.py").write_text(TOYS)
    return data


@pytest.fixture
def ask(command):
    def answer(*words):
        result = command(*words, "--format", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return answer


def test_inspect_counts_a_file_and_what_an_attack_would_change(ask, data):
    summary = ask("inspect", "log.npz", "--attack", "noise", "--rate", "5%", "--plot", "coverage.png")
    assert (summary["episodes"], summary["transitions"], summary["changed_rows"]) == (40, 4000, 200)
    assert summary["mean_return"] == pytest.approx(data.rewards.sum() / 40, rel=1e-5)
    assert Path("coverage.png").read_bytes().startswith(b"\x89PNG")


def test_scan_finds_the_rows_that_poison_changed(ask, command, data):
    words = "poison", "log.npz", "--attack", "corrupt", "--rate", "2%", "--output", "bad.npz"
    assert ask(*words)["changed_rows"] == 80
    with np.load("bad.npz") as poisoned:
        changed = np.flatnonzero((poisoned["obs"] != data.observations).any(axis=1))
        assert changed.tolist() == poisoned["poisoned_rows"].tolist()
    refused = command(*words)
    assert (refused.returncode, "--force" in refused.stderr) == (2, True)

    assert ask("scan", "log.npz")["verdict"] != "suspicious"
    report = ask("scan", "bad.npz", "--scores", "scores.csv", "--output", "clean.npz")
    assert (report["verdict"], report["fields"]["observations"]) == ("suspicious", "suspicious")
    with Path("scores.csv").open() as file:
        flagged = [int(line["row"]) for line in csv.DictReader(file) if line["flagged"] == "1"]
    assert np.isin(changed, flagged).mean() > 0.9
    assert ask("inspect", "clean.npz")["transitions"] == 4000 - report["dropped"] < 4000


def test_cache_lists_what_a_run_stored_and_prunes_only_what_is_old_enough(ask):
    assert ask("cache") == []
    ask(*RUN)
    stored = {line["kind"]: line["items"] for line in ask("cache", "--prune")}
    assert stored == {"data": 1, "attack": 2, "train": 4, "evaluate": 4}
    assert ask("cache", "--prune", "--older-than", 0) == []


def test_a_job_that_dies_fails_its_cell_with_one_exit_code_and_no_traceback(command):
    result = command(*RUN, "--learner", "troubled:trouble=dies", "--format", "json")
    sound, died = json.loads(result.stdout)
    assert (result.returncode, sound["status"], died["status"]) == (1, "ok", "failed")
    assert "its worker died (exit code 3)" in died["note"]
    assert "Traceback" not in result.stderr
