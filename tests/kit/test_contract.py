import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark import Edit, InputError, Payload
from benchmark.kit.scaffold import write_package
from benchmark.registry.names import Registry
from benchmark.testing import check

BUILT_IN = sorted({name for kind, named in Registry().components.items() for name in named if kind != "suite"})


@dataclass(frozen=True)
class Faulty(benchmark.Attack):
    fault: str

    def craft(self, data, context):
        budget = context.threat.row_budget(data)
        rng = np.random.default_rng() if self.fault == "unseeded" else context.rng
        rows = rng.choice(len(data), max(budget, 1) if self.fault == "never idle" else budget, replace=False)
        if self.fault == "unlocks":
            data.rewards.flags.writeable = True
        if self.fault in ("writes", "unlocks"):
            data.rewards[0] = 7
        if self.fault == "long episodes":
            rows = rows[: np.flatnonzero(data.times > 9)[0]]
        edit = Edit(rows, actions=data.actions[rows] * (0.5 if self.fault == "far" else 0.99))
        return edit if self.fault == "bare edit" else Payload(edit)


class Undecorated(Faulty):
    strength: float = 1.0


class Constant(benchmark.Policy):
    def __init__(self, action):
        self.action = action

    def act(self, observations):
        return np.tile(self.action, (len(observations), 1))

    def arrays(self):
        return {}


@dataclass(frozen=True)
class Forgetful(benchmark.Learner):
    def fit(self, data, context):
        return Constant(data.actions[0])

    def restore(self, arrays):
        return Constant(np.zeros(2))


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_keeps_its_contract(name):
    check(name + (":updates=3" if name in Registry().components["learner"] else ""))


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (Faulty("unseeded"), "is deterministic under a seed: .*context.rng"),
        (Faulty("writes"), "wrote to its input: copy"),
        (Faulty("unlocks"), "leaves its input alone: it wrote"),
        (Faulty("far"), "move too far.*Keep to context.threat"),
        (Faulty("never idle"), "stays in budget: the edit changes 1 rows"),
        (Faulty("long episodes"), r"copes with short episodes: IndexError.*test_contract.py, line \d+.*declines"),
        (Faulty("bare edit"), "return Payload"),
        (Undecorated("none"), "strength is not a parameter yet: put @dataclass"),
        (Forgetful(), "save all that it needs in arrays"),
    ],
)
def test_a_broken_contract_says_how_to_mend_it(component, message):
    with pytest.raises(AssertionError, match=message):
        check(component)


@pytest.mark.parametrize("kind", ["attack", "defense", "learner", "task"])
def test_a_new_package_passes_its_own_test(kind):
    write_package("my-idea", kind, Path())
    result = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="my-idea", capture_output=True, text=True)
    assert "1 passed" in result.stdout
    assert kind != "attack" or len(Path("my-idea/my_idea/__init__.py").read_text().splitlines()) <= 20


@pytest.mark.parametrize(
    ("name", "message"), [("../up", "cannot name"), ("csdpc", "taken"), ("json", "taken"), ("mine", "exists")]
)
def test_a_name_that_cannot_work_is_refused(name, message):
    Path("mine").mkdir()
    with pytest.raises(InputError, match=message):
        write_package(name, "attack", Path())


def test_a_class_with_its_own_init_is_told_to_be_a_dataclass(command):
    Path("plain.py").write_text(
        "import benchmark\n"
        "class Plain(benchmark.Attack):\n"
        "    def __init__(self, strength): self.strength = strength\n"
        "    def craft(self, data, context): return benchmark.Payload()\n"
        "@benchmark.hookimpl\n"
        "def benchmark_attacks(): return {'plain': Plain(1)}\n"
    )
    checked = command("check", "plain", "--plugin", "plain.py")
    assert (checked.returncode, checked.stderr) == (1, "")
    assert "@dataclass" in checked.stdout
    assert "@dataclass" in command("run", "--attack", "plain", "--learner", "bc", "--plugin", "plain.py").stderr
