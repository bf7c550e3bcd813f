import importlib
import sys
from importlib.metadata import EntryPoint

import pytest

from benchmark import InputError
from benchmark.registry.names import Registry
from toys import Cheat


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def write(name, hook, body):
        header = "import benchmark, toys\n@benchmark.hookimpl\n"
        (tmp_path / f"{name}.py").write_text(f"{header}def {hook}():\n    return {body}\n")
        return EntryPoint(name, name, "benchmark")

    return write


def test_parameters_reach_the_part_that_owns_them():
    named = Registry().resolve("attack", " CSDPC: candidates=4, length=7,clusters=8")
    assert (named.component.length, named.component.perturber.candidates) == (7, 4)
    assert named.label == "csdpc:length=7,candidates=4"


def test_an_object_is_labelled_by_its_class_and_changed_parameters():
    assert Registry().resolve("attack", Cheat("writes")).label == "Cheat:how=writes"
    with pytest.raises(InputError, match="is no learner"):
        Registry().resolve("learner", Cheat())


def test_a_broken_plugin_warns_and_the_others_load(plugin, caplog):
    registry = Registry(
        [
            plugin("raising", "benchmark_attacks", "1 / 0"),
            plugin("misspelt", "benchmark_atacks", "{}"),
            plugin("mistyped", "benchmark_attacks", "{'x': toys.Cheat}"),
            plugin("sound", "benchmark_defenses", "{'shield': toys.Backwards()}"),
        ]
    )
    assert list(registry.components["defense"]) == ["shield"]
    assert [record.args[0] for record in caplog.records] == ["raising", "misspelt", "mistyped"]


def test_two_plugins_with_one_name_are_both_named(plugin):
    with pytest.raises(InputError, match="first and second both offer the attack 'x'"):
        Registry([plugin(name, "benchmark_attacks", "{'x': toys.Cheat()}") for name in ("first", "second")])


def test_hooks_are_called_once_in_pluggys_order_and_may_be_wrapped(plugin, tmp_path, capsys):
    plugins = [
        plugin(name, "benchmark_attacks", f"print('called') or {{'{name}': toys.Cheat()}}") for name in ("one", "two")
    ]
    assert list(Registry(plugins).components["attack"]) == ["one", "two"]
    assert capsys.readouterr().out == "called\n" * 2
    (tmp_path / "eager.py").write_text(
        "import benchmark, toys\n"
        "@benchmark.hookimpl(tryfirst=True)\n"
        "def benchmark_attacks(): return {'eager': toys.Cheat()}\n"
        "@benchmark.hookimpl(wrapper=True, specname='benchmark_attacks')\n"
        "def without_one(): return [offer for offer in (yield) if 'one' not in offer]\n"
    )
    importlib.invalidate_caches()
    assert list(Registry([*plugins, EntryPoint("eager", "eager", "benchmark")]).components["attack"]) == [
        "eager",
        "two",
    ]


def test_a_blocked_plugin_is_never_imported_and_calls_can_be_traced(plugin, monkeypatch, capsys, caplog):
    monkeypatch.setenv("BENCHMARK_BLOCK", "unwanted")
    monkeypatch.setenv("BENCHMARK_TRACE", "1")
    plugins = [plugin(name, "benchmark_attacks", f"{{'{name}': toys.Cheat()}}") for name in ("unwanted", "wanted")]
    assert list(Registry(plugins).components["attack"]) == ["wanted"]
    assert ("unwanted" in sys.modules, caplog.text) == (False, "")
    assert "finish benchmark_attacks --> [{'wanted'" in capsys.readouterr().err
