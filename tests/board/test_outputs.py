import csv
import json
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import benchmark
from benchmark import InputError

NAMES = ["<script>", "a|b", "50%_&", "=1+1", "*a*[b](c)\\", "[x]{y}$#^~--α"]


@pytest.fixture
def odd_names(cell, board):
    for name in NAMES:
        cell([90] * 3, attack=name, task=name)
    return board()


def test_names_stay_text_in_markdown_csv_and_commands(odd_names):
    tokens = MarkdownIt().enable("table").parse((odd_names / "README.md").read_text())
    texts = {token.children[0].content for token in tokens if len(token.children or ()) == 1}
    assert texts >= set(NAMES)
    with (odd_names / "cells.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["attack"] for row in rows} == {*NAMES, "'=1+1"} - {"=1+1"}
    assert {shlex.split(row["command"])[3] for row in rows} == set(NAMES)
    assert '<script>"' not in (odd_names / "index.html").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX")
def test_the_latex_compiles_whatever_the_names(odd_names):
    for source in (odd_names / "tables.tex", Path(__file__).parents[2] / "leaderboard/tables.tex"):
        result = subprocess.run(
            ["pdflatex", "-halt-on-error", "-draftmode", source], capture_output=True, stdin=subprocess.DEVNULL
        )
        assert result.returncode == 0, result.stdout[-500:]
    assert r"50\%\_\& & 50\%\_\&" in (odd_names / "tables.tex").read_text()


def test_budgets_and_profiles_get_their_own_tables(cell, board):
    for settings in ({}, {"rate": 0.05}, {"profile": "paper"}, {"access": 0.5}):
        cell([90], **settings)
    assert (board() / "README.md").read_text().count("\n## ") == 4


def test_a_failed_cell_shows_with_its_reason(cell, board):
    path = cell([90] * 3)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"status": "failed", "reason": "it fell", "scores": []}))
    assert "| failed | it fell |" in (board() / "README.md").read_text()


def test_a_cells_command_makes_the_same_record(command):
    rows = benchmark.run(
        "delete:length=3", "bc", task="gridworld", rate="3%", access=0.5, profile="smoke", first_seed=7
    )
    benchmark.leaderboard("results", "board")
    with Path("board/cells.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert command(*shlex.split(row["command"])[1:], "--out", "again").returncode == 0
    assert Path("again", f"{row['record']}.json").read_text() == Path(rows.record[0]).read_text()


@pytest.mark.parametrize("name", ["index.html", "cells.csv", "tables.tex"])
def test_someone_elses_file_is_never_replaced(cell, board, name):
    cell([90])
    Path("board").mkdir()
    Path("board", name).write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        board()
    assert [path.read_text() for path in Path("board").iterdir()] == ["mine"]


def test_a_submission_shows_as_self_reported_and_the_check_notices_stale_tables(cell, board):
    cell([90] * 3)
    board()
    board(check=True)
    cell([50] * 3, attack="mine", folder="results/submitted/someone")
    with pytest.raises(InputError, match="not what the records generate"):
        board(check=True)
    marked = [line for line in (board() / "README.md").read_text().splitlines() if "self-reported" in line]
    assert len(marked) == 2
    assert all("mine" in line for line in marked)


@pytest.mark.parametrize(
    ("settings", "message"), [({"first_seed": 0}, "profile and seeds"), ({"changed": 11}, "more rows than its rate")]
)
def test_the_check_refuses_an_unfit_submission_by_name(cell, board, settings, message):
    path = cell([50] * 3, folder="results/submitted/someone", **settings)
    with pytest.raises(InputError, match=f"{path.name}.*{message}"):
        board(check=True)


def test_a_roundabout_path_overwrites_nobodys_file(cell):
    cell([90] * 3)
    Path("docs").mkdir()
    Path("docs/index.html").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        benchmark.leaderboard("results", "new/../docs")
    assert sorted(map(str, Path().glob("[dn]*/*"))) == ["docs/index.html"]
    assert Path("docs/index.html").read_text() == "mine"


def test_a_full_disk_leaves_the_old_leaderboard_whole(cell, board):
    cell([90] * 3)
    before = {path: path.read_bytes() for path in board().iterdir()}
    cell([50] * 3)
    result = subprocess.run(
        [sys.executable, "-B", "-m", "benchmark", "leaderboard", "results", "--output", "board"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert {path: path.read_bytes() for path in Path("board").iterdir()} == before


@pytest.mark.parametrize(
    ("path", "env"), [("a in b.npz", "my.package:Arm-v0"), ("log.npz", "lab/Arm-v0"), ("a in b", "")]
)
def test_the_command_names_a_files_environment(make_record, board, path, env):
    record = make_record([100], [90], task=f"{path} in {env}" if env else path)
    record.settings.task.component["parameters"] = {"environment_id": {"id": env.rpartition(":")[2] or "Own-v0"}}
    Path("results").mkdir()
    Path("results/one.json").write_text(record.text())
    with (board() / "cells.csv").open() as file:
        (line,) = csv.DictReader(file)
    assert shlex.join(["--task", path, *(["--env", env] if env else []), "--attack"]) in line["command"]
