"""The harness's side of a GPU, with a stand-in for nvidia-smi and a learner that needs none."""

import json
import os
from pathlib import Path

import pytest

import benchmark
from toys import LeastSquares, MirrorTask, Ruin, Stacking


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Toy, Mark 2, 3072'")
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
