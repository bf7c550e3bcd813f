import importlib
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchmark.cache.fingerprint import Fingerprints
from benchmark.registry.names import Registry
from toys import Cheat, MirrorTask


@dataclass(frozen=True)
class FromFile(MirrorTask):
    path: Path

    def files(self):
        return [self.path]


def digest(component):
    return Fingerprints().of(component).digest


@pytest.mark.parametrize(("edited", "matters"), [("main", True), ("near", True), ("far", True), ("unused", False)])
def test_editing_source_changes_the_key_only_if_the_component_imports_it(tmp_path, monkeypatch, edited, matters):
    sources = {
        "__init__": "",
        "main": "import toys\nclass Mine(toys.Ruin):\n    def craft(self):\n        from .near import x\n",
        "near": "from mine.far import x\n",
        "far": "raise RuntimeError('never imported')\n",
        "unused": "",
    }
    (tmp_path / "mine").mkdir()
    for name, source in sources.items():
        (tmp_path / "mine" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    for module in ("mine", "mine.main"):
        sys.modules.pop(module, None)
    component = importlib.import_module("mine.main").Mine()
    before = digest(component)
    (tmp_path / "mine" / f"{edited}.py").write_text(sources[edited] + "y = 1\n")
    assert (digest(component) != before) == matters


def test_parameters_and_declared_files_are_part_of_the_key(tmp_path):
    assert digest(Cheat("a")) == digest(Cheat("a")) != digest(Cheat("b"))
    task = FromFile(tmp_path / "weights")
    task.path.write_text("one")
    before = digest(task)
    task.path.write_text("two")
    assert digest(task) != before


@pytest.mark.parametrize(
    ("kind", "name", "libraries"),
    [("attack", "csdpc", {"scikit-learn"}), ("learner", "cql", {"d3rlpy", "torch"}), ("task", "pendulum", {"mujoco"})],
)
def test_lazily_imported_libraries_are_part_of_the_key(kind, name, libraries):
    assert libraries <= Fingerprints().of(Registry().resolve(kind, name).component).libraries.keys()
