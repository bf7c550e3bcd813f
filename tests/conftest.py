import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.report.records import FORMAT, Record

os.environ["OMP_NUM_THREADS"] = "1"  # as in a worker; tests run side by side

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own cache and an empty working directory."""
    monkeypatch.setenv("BENCHMARK_HOME", str(tmp_path / "home"))
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    return tmp_path / "home"


@pytest.fixture
def command():
    def run(*words):
        return subprocess.run([sys.executable, "-m", "benchmark", *map(str, words)], capture_output=True, text=True)

    return run


@pytest.fixture
def make_record():
    """A record with the given scores, on data that returns 100 where a random policy returns 0."""

    def make(clean, attacked, control=None, changed=10, data=None, curves=None, measures=None, **labels):
        content = json.loads((STORED / "record-format-1.json").read_text())
        content["data"] |= {"mean_return": 100, "random_return": 0, "reference_scores": [0, 200], "transitions": 1000}
        content["data"] |= data or {}
        for name, label in labels.items():
            named = isinstance(label, str) and name not in ("profile", "threat_model")
            content["settings"][name] = {"label": label, "component": {}} if named else label
        content["scores"][0] |= {"curves": curves or {}, "measures": measures or {}}
        content["scores"] = [
            content["scores"][0] | {"seed": seed, "clean": before, "attacked": after, "changed_rows": changed}
            for seed, (before, after) in enumerate(zip(clean, attacked, strict=True), content["settings"]["first_seed"])
        ]
        content |= {
            "format": FORMAT,
            "seeds": len(clean),
            "control": control and {"label": "noise", "attacked": control},
        }
        return Record.model_validate(content)

    return make
