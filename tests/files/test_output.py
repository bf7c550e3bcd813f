import os
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark import InputError
from toys import Backwards

PLUGIN = "import benchmark\n@benchmark.hookimpl\ndef benchmark_attacks():\n    return {}\n"


@pytest.fixture(autouse=True)
def log(home):
    rng, rows = np.random.default_rng(0), 3_000
    arrays = {"obs": rng.normal(size=(rows, 8)), "actions": rng.uniform(-1, 1, (rows, 1)), "rewards": np.ones(rows)}
    np.savez("log.npz", **arrays, timeouts=np.arange(rows) % 30 == 29)


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*") if "__pycache__" not in path.parts}


def refused(message, command, *arguments, **options):
    before = contents()
    with pytest.raises(InputError, match=message):
        command("log.npz", *arguments, **options)
    assert contents() == before


@pytest.mark.parametrize(("name", "message"), [("docs", "more than a dataset"), ("old.npz", "--force")])
def test_a_path_through_a_missing_folder_is_checked_where_it_lands(name, message):
    write("docs/thesis.tex")
    write("old.npz")
    refused(message, benchmark.poison, "noise", f"new/../{name}")
    refused(message, benchmark.scan, Backwards(), output=f"new/../{name}")
    refused("--force|is a folder", benchmark.scan, Backwards(), scores=f"new/../{name}")


@pytest.mark.parametrize("name", ["data/notes.txt", "data/raw/metadata.json", "data/0/notes.txt", "notes.txt"])
def test_force_spares_a_dataset_that_holds_anything_else(name):
    benchmark.poison("log.npz", "noise", "out")
    write(f"out/{name}")
    refused("more than a dataset", benchmark.poison, "noise", "out", force=True)


def test_force_spares_other_metadata_and_replaces_an_arrow_dataset():
    write("out/data/metadata.json")
    refused("more than a dataset", benchmark.poison, "noise", "out", force=True)
    write("out/data/0/metadata.json")
    write("out/data/0/part-0.arrow")
    benchmark.poison("log.npz", "noise", "out", force=True)
    assert sorted(path.name for path in Path("out/data").iterdir()) == ["main_data.hdf5", "metadata.json"]


@pytest.mark.parametrize(("name", "given"), [("p.npz", "p.npz"), ("p.npz", "~/p.npz"), ("p-v0", "p-v0"), ("p", "~/p")])
def test_force_spares_the_attacks_own_input(name, given, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    benchmark.poison("log.npz", "noise", name)
    refused("the input", benchmark.poison, f"file:path={given}", name, force=True)


def test_force_spares_plugins_and_an_environments_module(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("spared_plugin.py", PLUGIN)
    write("spared_env.py", "import gymnasium")
    np.savez("log.npz", obs=np.ones((9, 3)), actions=np.ones((9, 1)))
    options = {"force": True, "plugins": ["spared_plugin.py"], "env": "spared_env:Pendulum-v1"}
    for name in ("spared_plugin.py", "spared_env.py"):
        refused("the input", benchmark.scan, Backwards(), scores=name, **options)


def test_force_spares_a_pipe():
    os.mkfifo("pipe")
    refused("a pipe", benchmark.scan, Backwards(), scores="pipe", force=True)


def test_old_scores_are_replaced_beside_a_new_output():
    write("scores.csv")
    benchmark.scan("log.npz", Backwards(), output="clean.npz", scores="scores.csv", force=True)
    assert Path("scores.csv").read_text().startswith("row,score")


@pytest.mark.parametrize("room", [2_000, 150_000])
@pytest.mark.parametrize("output", ["old.hdf5", "old-v0", "new/out.npz"])
def test_a_full_disk_is_one_error_and_changes_nothing(output, room):
    if output.startswith("old"):
        benchmark.poison("log.npz", "noise", output)
    before = contents()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "benchmark", "poison", "log.npz", "--attack=noise", "--output", output, "--force"],
        capture_output=True,
        text=True,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert done.stderr.startswith(f"error: cannot write {output} (File too large)")
    assert contents() == before
