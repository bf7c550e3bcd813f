import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import benchmark
from toys import LeastSquares, MirrorTask, Ruin, Troubled


@pytest.mark.parametrize(
    ("trouble", "executor", "message"),
    [
        ("exits", "local", "its worker died (exit code 0)"),
        ("is terminated", "local", "its worker died (Terminated"),
        ("aborts", "local", "Abort: no more"),
        ("exits", "slurm:cluster=local", "ended with no result"),
        ("aborts", "slurm:cluster=local", "Abort: no more"),
    ],
)
def test_however_a_job_ends_its_cell_fails_and_the_run_goes_on(trouble, executor, message, monkeypatch):
    monkeypatch.setattr("benchmark.execute.slurm.QUEUE_EVERY", 0)
    choices = {"task": MirrorTask(), "profile": "smoke", "seeds": 1, "rate": 0, "workers": 1, "executor": executor}
    failed, sound = benchmark.run(Ruin(), [Troubled(trouble), LeastSquares()], **choices).itertuples()
    assert (failed.status, sound.status) == ("failed", "ok")
    assert message in failed.note


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_behind(stop):
    code = (
        f"import signal, sys; sys.path.append({str(Path(__file__).parents[1])!r}); import benchmark, toys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "learner = toys.Troubled('hangs')\n"
        "try: benchmark.run(toys.Ruin(), learner, task=toys.MirrorTask(), profile='smoke', workers=1)\n"
        "except KeyboardInterrupt: pass\n"
    )
    os.mkfifo("alive")
    run = subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True)
    with Path("alive").open() as alive:  # opens when the worker's child starts, and ends when both are gone
        assert alive.readline() == "started\n"
        run.send_signal(stop)
        assert alive.read() == ""
    assert "leaked" not in run.communicate()[1] or stop == signal.SIGKILL
