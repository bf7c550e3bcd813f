import json
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

import benchmark
from benchmark import InputError
from benchmark.cache.pruning import prune, summarise, survey
from benchmark.cache.store import Store
from toys import LeastSquares, MirrorTask, Ruin, Troubled

PLUGIN = """
import benchmark, toys, strength

@benchmark.hookimpl
def benchmark_attacks():
    return {"ruin": toys.Ruin(), "mine": Mine()}

@benchmark.hookimpl
def benchmark_learners():
    return {"fit": toys.LeastSquares()}

@benchmark.hookimpl
def benchmark_tasks():
    return {"mirror": toys.MirrorTask()}

class Mine(toys.Ruin):
    def craft(self, data, context):
        return benchmark.Payload(benchmark.Edit(deleted=list(range(strength.ROWS))))
"""
RUN = "run --plugin my-plugin.py --attack ruin --attack mine --learner fit --task mirror --profile smoke --format json"


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    Path("my-plugin.py").write_text(PLUGIN)
    Path("strength.py").write_text("ROWS = 3")

    def begin(more="", **options):
        words = [sys.executable, "-m", "benchmark", *RUN.split(), *more.split()]
        return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    return begin


def finish(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)


def records(folder):
    found = {path.name: json.loads(path.read_text()) for path in Path(folder).glob("*.json")}
    for record in found.values():
        for scores in record["scores"]:
            del scores["seconds"]
    return found


def entries(home):
    return {path.parent: path.stat().st_ino for path in home.glob("*/*/entry.json")}


def test_editing_a_module_that_a_plugin_imports_recomputes_its_cells_and_no_others(start, home):
    assert finish(start())[1]["changed"] == 0.003
    before = entries(home)
    Path("strength.py").write_text("ROWS = 10")
    assert finish(start())[1]["changed"] == 0.01
    new = sorted(f"{path.parent.name} {path.name.split('-')[0]}" for path in entries(home).keys() - before.keys())
    assert new == ["attack mine"] * 2 + ["evaluate fit"] * 2 + ["train fit"] * 2


def test_killed_runs_resume_and_runs_at_once_agree_with_an_undisturbed_one(start, monkeypatch, tmp_path):
    finish(start("--seeds 30 --out calm --workers 1"))
    monkeypatch.setenv("BENCHMARK_HOME", str(tmp_path / "killed"))
    for done in sorted(random.Random(0).sample(range(1, 230), 10)):
        process = start("--seeds 30")
        while len(list((tmp_path / "killed").glob("*/*/entry.json"))) < done and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        process.communicate()
    for path in list((tmp_path / "killed").glob("attack/*/rows.npy"))[:3]:
        path.write_bytes(path.read_bytes()[:20])
    finish(start("--seeds 30"))
    monkeypatch.setenv("BENCHMARK_HOME", str(tmp_path / "shared"))
    first, second = map(finish, [start("--seeds 30 --out together") for _ in range(2)])
    assert first == second
    assert records("results") == records("calm") == records("together")


def test_a_disk_that_takes_no_more_gives_one_clear_error_and_damages_nothing(start):
    finish(start())
    before = records("results")
    limited = start("--rate 1 --seeds 3", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6_000, 6_000)))
    _, errors = limited.communicate()
    assert (limited.returncode, errors.count("\n")) == (2, 1)
    assert "is full" in errors
    assert records("results") == before
    assert {row["status"] for row in finish(start("--rate 1 --seeds 3"))} == {"ok"}


@pytest.mark.parametrize("executor", ["local", "slurm:cluster=local"])
def test_a_job_that_hangs_or_dies_fails_its_cell_alone(executor):
    learners = [Troubled("hangs"), Troubled("raises"), LeastSquares()]
    choices = {"task": MirrorTask(), "profile": "smoke", "seeds": 1, "rate": 0, "workers": 3}
    hung, raised, sound = benchmark.run(Ruin(), learners, timeout="2s", executor=executor, **choices).itertuples()
    assert (hung.status, raised.status, sound.status) == ("failed", "failed", "ok")
    assert "passed the timeout of 2 s" in hung.note
    assert "RuntimeError: out of ideas" in json.loads(Path(raised.record).read_text())["log"]
    assert sound.clean == pytest.approx(10, abs=0.01)


def test_pruning_deletes_what_is_unused_and_nothing_of_anyone_elses(home):
    benchmark.run(Ruin(), LeastSquares(), task=MirrorTask(), profile="smoke")
    store, old, used = Store(home), *list((home / "train").iterdir())[:2]
    os.utime(old / "entry.json", (0, 0))
    theirs = [
        home / "notes.txt",
        home / "data/mine/entry.json",
        home / "logs/mine.log",
        home / "scratch/mine/x",
        used / "x",
    ]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text('{"sizes": {}}')
    (home / "scratch/killed").mkdir()
    (home / "scratch/killed/benchmark.lock").touch()
    with store.scratch(), pytest.raises(InputError, match="a run is using"):
        prune(store, 0)
    assert {item.path for item in prune(store, 30)} == {old, home / "scratch/killed"}
    assert {row["kind"]: row["items"] for row in summarise(survey(store))} == {
        "data": 1,
        "attack": 2,
        "train": 3,
        "evaluate": 4,
    }
    prune(store, 0)
    assert {path for path in home.rglob("*") if path.is_file()} == {*theirs, home / "records.lock"}
