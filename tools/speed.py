"""Time the harness, beside its peers where it has any, and store the figures for the manual. Use a quiet machine.

python tools/speed.py [--only quick] [--only scale]
"""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmark.errors import InputError, unknown
from benchmark.execute.worker import ONE_THREAD

RECORDS = Path(__file__).parents[1] / "docs" / "records" / "speed"
NAMES = ("quick", "grid", "paper", "eight-agents", "peers", "scale", "commands", "gpu", "gpu-run")


def main(only: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(NAMES)}.")] = None) -> None:
    """By default, all but gpu and gpu-run. It needs Linux, and 10 GB of temporary disk."""
    if strangers := [name for name in only or () if name not in NAMES]:
        raise typer.BadParameter(str(unknown("measurement", strangers[0], NAMES)))
    os.environ.update(ONE_THREAD)
    from timing import gpu, logs, peers, processes, scale, training

    measurements = {
        "quick": training.quick,
        "grid": training.grid,
        "paper": training.paper,
        "eight-agents": training.eight_agents,
        "peers": peers.measure,
        "scale": scale.measure,
        "commands": scale.measure_others,
        "gpu": gpu.measure,
        "gpu-run": gpu.main_job,
    }
    with TemporaryDirectory() as folder:
        processes.in_processes(logs.write_logs, [(Path(folder), size) for size in logs.SIZES | logs.FRAMES])
        for name in only or NAMES[:-2]:
            try:
                rows = [json.dumps(row) for row in measurements[name](Path(folder))]
            except InputError as error:
                raise typer.BadParameter(str(error)) from None
            (RECORDS / f"{name}.jsonl").write_text("\n".join(rows) + "\n")
            print(*rows, sep="\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
