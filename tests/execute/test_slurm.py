"""submitit's Slurm back end, against scripts that stand in for a cluster."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import benchmark
from benchmark.execute import slurm
from toys import LeastSquares, MirrorTask, Ruin, Stacking, Troubled

# Each wave here is a single job, so they need not know about arrays.
SCRIPTS = {
    "sbatch": """
export SLURM_JOB_ID=$$
cp "$1" "submitted-$$"
( while [ -e "/proc/$$" ]; do sleep 0.05; done
  bash "submitted-$$"
  while rm requeue; do bash "submitted-$$"; done
  touch "ended-$$" ) > /dev/null 2>&1 &
echo "Submitted batch job $$"
""",
    "srun": 'shift 5; exec "$@"',
    "scontrol": 'echo "$1" > requeue',
    "squeue": 'for job in submitted-*; do [ -e "ended-${job#*-}" ] || echo "${job#*-}"; done',
    "sacct": "",
    "scancel": "",
}


@pytest.fixture(autouse=True)
def cluster(tmp_path, monkeypatch):
    for name, script in SCRIPTS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


def run(learner, executor="slurm", **more):
    choices = {"task": MirrorTask(), "profile": "smoke", "seeds": 1, "rate": 0, "control": Ruin()}
    (row,) = benchmark.run(Ruin(), learner, executor=executor, **choices | more).itertuples()
    return row


def test_a_preempted_job_is_requeued_and_finishes():
    row = run(Troubled("is preempted"))
    assert Path("preempted").exists()
    assert row.status == "ok", row.note


def test_only_the_waves_that_use_a_gpu_reserve_one():
    assert run(Stacking(notes="notes"), "slurm:gpus=1,constraint=milan", device="cuda").status == "ok"
    scripts = [path.read_text() for path in Path().glob("submitted-*")]
    assert sum("--gpus-per-node=1" in script for script in scripts) == 2 < len(scripts)  # the check, and the stack
    assert all("--constraint=milan" in script for script in scripts)


@pytest.mark.parametrize("late", ["scratch/*/submitit/*_result.pkl", "train/*"])
def test_files_that_show_a_minute_late_are_waited_for(late, home, monkeypatch):
    clock = SimpleNamespace(now=0.0, hid=False)

    def sleep(_):
        """Lets the job end, and hides its file as NFS may. The executor's clock runs only while that lasts."""
        while len(list(Path().glob("ended-*"))) < len(list(Path().glob("submitted-*"))):
            time.sleep(0.05)
        if not clock.hid and list(home.glob("train/*")):
            clock.hid = max(home.glob(late), key=os.path.getmtime)
            clock.hid.rename("hidden")
        if Path("hidden").exists():
            clock.now += 11
            if clock.now > 70:
                Path("hidden").rename(clock.hid)

    monkeypatch.setattr(slurm, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: clock.now))
    row = run(LeastSquares())
    assert (row.status, clock.now) == ("ok", 77), row.note
