import ast
import inspect
from collections import Counter
from pathlib import Path

import benchmark
from benchmark_plugins.attacks import Perturber, Selector

ROOT = Path(__file__).parents[1]
SOURCES = [*(ROOT / "benchmark").rglob("*.py"), *(ROOT / "plugins").rglob("*.py")]


def test_no_two_public_classes_share_a_name():
    nodes = [node for path in SOURCES for node in ast.parse(path.read_bytes()).body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef) and not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_folder_can_be_taken_in_at_a_glance():
    counts = Counter(path.parent.relative_to(ROOT).as_posix() for path in SOURCES)
    assert counts["benchmark"] <= 5
    assert [folder for folder, count in counts.items() if count > 12] == []


def test_each_method_that_an_author_may_write_has_a_docstring():
    exported = [each for each in vars(benchmark).values() if isinstance(each, type)]
    bases = [each for each in exported if issubclass(each, benchmark.Component | benchmark.Policy | benchmark.Trigger)]
    methods = [pair for base in (*bases, Selector, Perturber) for pair in inspect.getmembers(base, inspect.isfunction)]
    assert [each.__qualname__ for name, each in methods if name[0] != "_" and not inspect.getdoc(each)] == []
