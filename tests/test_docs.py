import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_python_example_runs_with_no_failed_cell(name):
    result = subprocess.run([sys.executable, "-c", EXAMPLES[name]], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "noise" in result.stdout
    assert "failed" not in result.stderr


def test_the_measured_tables_are_what_the_records_generate():
    result = subprocess.run([sys.executable, ROOT / "tools/doc_tables.py", "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_leaderboard_is_what_its_records_generate(command):
    assert command("leaderboard", ROOT / "leaderboard/results", "--output", ".").returncode == 0
    assert Path("README.md").read_bytes() == (ROOT / "leaderboard/README.md").read_bytes()
