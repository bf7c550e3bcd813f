from pathlib import Path

import pytest

import benchmark

SUITE = """
task = ["pendulum", "hopper-medium"]
learner = "bc"
seeds = 3
first_seed = 1000
grid = [{ attack = "csdpc" }, { attack = "csdpc", task = "pendulum", defense = "consistency" }]
"""


@pytest.fixture
def cell(make_record):
    """Saves a record in the suite's table. A return of 200 is a normalised score of 100."""

    def save(attacked, clean=None, folder="results", **settings):
        usual = {"task": "pendulum", "attack": "csdpc", "learner": "bc", "profile": "quick", "first_seed": 1000}
        usual |= {"rate": 0.01, "magnitude": 0.05}
        Path(folder).mkdir(parents=True, exist_ok=True)
        record = make_record(clean or [100] * len(attacked), attacked, **usual | settings)
        (path := Path(folder, record.file_name)).write_text(record.text())
        return path

    return save


@pytest.fixture
def board():
    def make(**options):
        Path("suite.toml").write_text(SUITE)
        benchmark.leaderboard("results", "board", suite="suite.toml", **options)
        return Path("board")

    return make
