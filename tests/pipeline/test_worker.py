import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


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
