"""Every attack, defense, reader and command, through the command line and through Python, as the data grows."""

import json
import os
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import benchmark
from benchmark.registry.names import Registry
from tables.stored import PUBLISHED
from timing.logs import FORMATS, FRAMES, SIZES, log_path
from timing.processes import Result, command, in_processes, seconds

Job = tuple[str, str, dict[str, Any]]  # the command, the format that it reads, and its options

POISON = {"output": "out.hdf5", "force": True, "profile": "smoke"}
RUN = {"attack": "noise", "learner": "bc", "env": "HalfCheetah-v5", "profile": "smoke", "seeds": 1, "workers": 1}
ATTACKS = (
    *("evasive", "corrupt:adversarial=true", "c-value+noise", "q-value+noise", "csdpc:units=feature", "max-loss"),
    *("baffle", "csdpc", "perturb", "noise", "delete", "corrupt"),
)
JOBS: dict[str, Job] = {
    **{f"poison --attack {name}": ("poison", "hdf5", POISON | {"attack": name}) for name in ATTACKS},
    **{
        f"scan --defense {name}": ("scan", "hdf5", {"defense": name})
        for name in ("consistency", "gradcon", "isolation-forest")
    },
    "run --defense coverage-augment": ("run", "hdf5", RUN | {"defense": "coverage-augment"}),
    "run": ("run", "hdf5", RUN),
    **{f"inspect, {kind}": ("inspect", kind, {}) for kind in FORMATS},
    **{
        f"poison, to {kind}": ("poison", "hdf5", POISON | {"attack": "noise", "output": f"out{FORMATS[kind]}"})
        for kind in ("npz", "minari")
    },
}
FOR_VECTORS = ("evasive", "corrupt", "baffle", "run")
FIXED = (
    "--help",
    "list",
    "cache",
    "new timed-plugin --kind attack",
    "check csdpc",
    "run --suite csdpc-table-1 --dry-run",
    *(
        f"run --attack mdp-backdoor --workers 1 --defense {name}"
        for name in ("none", "worst-case-audit", "dynamics-monitor", "robust-planning")
    ),
)


def _sizes(folder: Path, name: str, kind: str) -> list[str]:
    sizes = SIZES if any(word in name for word in FOR_VECTORS) else SIZES | FRAMES
    return [size for size in sizes if log_path(folder, size, kind).exists()]


def _time(folder: Path, name: str) -> list[Result]:
    """Python is timed with its imports done. Surrogates are trained beforehand; `run` starts from an empty cache."""
    verb, kind, options = JOBS[name]
    os.chdir(home := Path(mkdtemp(dir=folder)))
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]

    def cache() -> Path:
        return Path(mkdtemp(dir=home)) if verb == "run" else folder / "home"

    def call(path: Path, **more: object) -> None:
        os.environ["BENCHMARK_HOME"] = str(cache())
        getattr(benchmark, verb)(**options | more | {"task" if verb == "run" else "data": path})

    rows = list[Result]()
    for size in _sizes(folder, name, kind):
        path = log_path(folder, size, kind)
        if verb == "poison" and Registry().resolve("attack", options["attack"]).component.surrogates():
            call(path, rate=0)
        elif not rows and verb != "run":
            call(path)
        python = seconds(partial(call, path))
        shell = command(verb, *(["--task"] if verb == "run" else []), path, *flags, home=cache())
        rows.append({"job": name, "size": size, "command": shell.value, "python": python, "peak_mb": shell.peak_mb})
    return rows


def _time_fixed(folder: Path, line: str) -> list[Result]:
    os.chdir(home := Path(mkdtemp(dir=folder)))
    shell = command(*line.split(), home=home)
    return [{"job": line, "size": None, "command": shell.value, "peak_mb": shell.peak_mb}]


def _time_leaderboard(folder: Path) -> list[Result]:
    """Published records, copied under other attacks' names."""
    rows, originals = [], [json.loads(path.read_bytes()) for path in sorted(PUBLISHED.glob("*.json"))]
    for count in (100, 1_000, 10_000):
        results = Path(mkdtemp(dir=folder))
        for number in range(count):
            copy, record = number // len(originals), deepcopy(originals[number % len(originals)])
            record["settings"]["attack"]["label"] += f"-{copy}" if copy else ""
            (results / f"{number}.json").write_text(json.dumps(record))
        shell = command("leaderboard", results, "--output", results / "board", home=folder)
        rows.append(
            {"job": "leaderboard", "size": f"{count:,} records", "command": shell.value, "peak_mb": shell.peak_mb}
        )
    return rows


def measure(folder: Path) -> Iterator[Result]:
    (folder / "home").mkdir(exist_ok=True)
    for timing in in_processes(_time, [(folder, name) for name in JOBS]):
        yield from timing.value


def measure_others(folder: Path) -> Iterator[Result]:
    for timing in in_processes(_time_fixed, [(folder, line) for line in FIXED]):
        yield from timing.value
    yield from _time_leaderboard(folder)
