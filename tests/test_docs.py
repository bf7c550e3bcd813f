import re
import subprocess
import sys
from pathlib import Path

import pytest

import benchmark

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    if page.stem != "tutorial"
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_python_example_runs_with_no_failed_cell(name):
    result = subprocess.run([sys.executable, "-c", EXAMPLES[name]], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "noise" in result.stdout
    assert "failed" not in result.stderr


def test_the_tutorial_runs_as_written_and_ends_in_a_leaderboard():
    Path("ideas.py").write_text(re.search(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)[1])
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL))
    result = subprocess.run(
        ["bash", "-ec", f'benchmark() {{ "{sys.executable}" -m benchmark "$@"; }}\n{script}'],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"pendulum +\| reverse +\| out-of-range +\| nearest", Path("board/README.md").read_text())
    assert Path("my-attack/pyproject.toml").exists()


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    undocumented = [name for name in benchmark.__all__ if not re.search(rf"[`.( ]{name}\b", manual)]
    assert undocumented == []


def test_the_measured_tables_are_what_the_records_generate():
    result = subprocess.run([sys.executable, ROOT / "tools/doc_tables.py", "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_leaderboard_is_what_its_records_generate(command):
    result = command("leaderboard", ROOT / "leaderboard/results", "--output", ROOT / "leaderboard", "--check")
    assert result.returncode == 0, result.stderr
