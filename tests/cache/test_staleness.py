import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchmark

PLUGIN = """
import sys
from dataclasses import dataclass
from pathlib import Path
sys.path.append({tests!r})
import benchmark, toys

def meddle():
    if (order := Path("meddle")).exists():
        Path(order.read_text()).write_text("GAIN = 0.25")
        order.unlink()

@dataclass(frozen=True)
class Mine(toys.LeastSquares):
    def files(self):
        return [Path("gain.txt")]

    def fit(self, data, context):
        meddle()
        from lazy import GAIN
        return toys.Gain({gain} * GAIN * float(Path("gain.txt").read_text().split()[-1]))

@benchmark.hookimpl
def benchmark_learners(): return {{"mine": Mine()}}
@benchmark.hookimpl
def benchmark_tasks(): return {{"mirror": toys.MirrorTask()}}
"""
RUN = "run --attack delete --learner mine --task mirror --profile smoke --plugin mine.py --format json --workers 1"


def write_plugin(gain="1"):
    Path("mine.py").write_text(PLUGIN.format(tests=str(Path(__file__).parents[1]), gain=gain))
    for name in ("lazy.py", "gain.txt"):
        Path(name).write_text("GAIN = 1")


def test_fewer_seeds_of_an_edited_plugin_replace_the_record_and_the_old_one_is_set_aside(command):
    for gain, seeds in (("1", 3), ("0.5", 2)):
        write_plugin(gain)
        (result,) = json.loads(command(*RUN.split(), "--seeds", seeds).stdout)
    (aside,) = Path("results").glob("*.replaced")
    kept, old = (
        [seed["clean"] for seed in json.loads(Path(path).read_text())["scores"]] for path in (result["record"], aside)
    )
    assert sum(kept) / 2 == result["clean"] < 10
    assert old == [10, 10, 10]


@pytest.mark.parametrize("edited", ["lazy.py", "gain.txt"])
def test_a_file_that_is_edited_during_a_run_leaves_nothing_under_its_old_key(command, edited):
    write_plugin()
    Path("meddle").write_text(edited)
    (meddled,) = json.loads(command(*RUN.split()).stdout)
    write_plugin()
    assert json.loads(command(*RUN.split()).stdout)[0]["clean"] == 10
    assert f"{edited} changed during the run" in meddled["note"]


def test_a_change_to_the_harness_is_not_served_old_results():
    shutil.copytree(Path(benchmark.__file__).parent, "benchmark", ignore=shutil.ignore_patterns("__pycache__"))
    words = [
        sys.executable,
        "-m",
        "benchmark",
        "run",
        "--attack",
        "mdp-backdoor",
        "--profile",
        "smoke",
        "--format",
        "json",
    ]
    before = json.loads(subprocess.run(words, capture_output=True).stdout)[0]["clean"]
    solver = Path("benchmark/tabular/game.py")
    solver.write_text(solver.read_text().replace("victim=float(", "victim=1 + float("))
    assert json.loads(subprocess.run(words, capture_output=True).stdout)[0]["clean"] == pytest.approx(before + 1)
