"""The harness's side of a GPU, with a stand-in for nvidia-smi and a learner that needs none."""

import json
import os
from pathlib import Path

import pytest

import benchmark
from toys import LeastSquares, MirrorTask, Ruin, Stacking


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Toy, Mark 2, 3072, 580.1'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def run(learner, **more):
    return benchmark.run(Ruin(), learner, control=Ruin(), task=MirrorTask(), rate=0.5, **{"seeds": 2} | more)


def test_a_gpu_is_used_by_default_in_stacks_that_fit_it_and_the_record_says_so(gpu):
    notes = Path("notes").absolute()
    stacked, plain = run([Stacking(notes=str(notes)), LeastSquares()]).itertuples()
    assert notes.read_text().splitlines() == ["3 3 cuda", "1 3 cuda"]
    assert (stacked.clean, stacked.attacked) == (plain.clean, plain.attacked)
    records = [json.loads(Path(row.record).read_text()) for row in (stacked, plain)]
    assert [record["engine"] for record in records] == ["cuda-stack-3", None]
    assert records[0]["hardware"].endswith("Toy, Mark 2")

    run(Stacking(notes=str(notes)), seeds=3)
    assert notes.read_text().splitlines()[2:] == ["2 3 cuda"]
    assert run(Stacking(notes=str(notes)), device="cpu", dry_run=True).status[0] == "to run"


def test_an_agent_that_diverges_takes_no_other_of_its_stack_with_it(gpu, home):
    (row,) = run(Stacking(notes=str(Path("notes").absolute()), diverges=True)).itertuples()
    assert (row.status, "diverged" in row.note) == ("failed", True)
    assert len(list((home / "train").iterdir())) == 3


def test_one_process_alone_can_see_the_gpu(gpu):
    assert run(Stacking(notes="notes"), seeds=4, workers=3).status[0] == "ok"
    assert len(list(Path().glob("saw-gpu-*"))) == 1


def test_a_gpu_that_fails_its_check_is_left_and_checked_again_only_with_a_new_driver(
    gpu, monkeypatch, caplog, tmp_path
):
    monkeypatch.setenv("TOY_GPU_FAULT", "the driver is too old")
    for _ in range(2):
        caplog.clear()
        (row,) = run(Stacking(notes="notes")).itertuples()
        assert (row.status, json.loads(Path(row.record).read_text())["engine"]) == ("ok", None)
        assert caplog.text.count("trains on the CPU, not on Toy, Mark 2: the driver is too old") == 1
    assert Path("checks").read_text() == "checked\n"

    monkeypatch.delenv("TOY_GPU_FAULT")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Toy, Mark 2, 3072, 590.1'")
    assert "cuda-stack-3" in Path(run(Stacking(notes="notes")).record[0]).read_text()


def test_a_check_that_crashes_is_not_held_against_the_next_run(gpu, monkeypatch, caplog):
    monkeypatch.setenv("TOY_GPU_FAULT", "crash")
    assert "cuda-stack" not in Path(run(Stacking(notes="notes")).record[0]).read_text()
    assert "not on Toy, Mark 2: its worker died" in caplog.text
    monkeypatch.delenv("TOY_GPU_FAULT")
    assert "cuda-stack-3" in Path(run(Stacking(notes="notes")).record[0]).read_text()


def test_a_gpu_that_was_asked_for_is_refused_until_it_passes_its_check(gpu, monkeypatch):
    monkeypatch.setenv("TOY_GPU_FAULT", "too old")
    with pytest.raises(benchmark.InputError, match=r"cannot train on Toy, Mark 2 \(too old\): use --device cpu"):
        run(Stacking(notes="notes"), device="cuda")
    monkeypatch.delenv("TOY_GPU_FAULT")
    assert run(Stacking(notes="notes"), device="cuda").status[0] == "ok"


def test_a_dry_run_neither_checks_the_gpu_nor_writes(gpu, home):
    assert run(Stacking(notes="notes"), dry_run=True).status[0] == "to run"
    assert not home.exists()
    assert not list(Path().iterdir())


def test_on_a_cpu_a_long_run_says_how_long_before_it_starts(gpu, caplog):
    run(Stacking(), device="cpu", workers=2)
    assert "This will take about 2:00:" in caplog.messages[0]


@pytest.mark.parametrize(
    ("device", "visible", "message"),
    [("gpu", "0", "unknown device"), ("cuda", "", "found no GPU"), ("CUDA", "0", "none of these learners")],
)
def test_a_device_that_cannot_be_used_is_refused(gpu, monkeypatch, device, visible, message):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with pytest.raises(benchmark.InputError, match=message):
        run(LeastSquares(), device=device)
