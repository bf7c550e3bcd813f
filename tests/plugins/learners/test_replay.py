"""The compiled replay against plain d3rlpy. Each learner compiles once, which is most of this file's time."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmark import LearnerContext, Shapes, Simulator
from benchmark.cache.checkpoint import StoredCheckpoint
from benchmark.contracts.context import PROFILES
from benchmark_plugins.learners import benchmark_learners
from benchmark_plugins.learners.replay import engine
from benchmark_plugins.learners.replay.engine import NEEDS, compile_updates
from benchmark_plugins.learners.replay.toolchain import compiler, target
from benchmark_plugins.learners.training import train
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import random_data

DATA = random_data(0, [40] * 10, observed=5, acted=3)
EVERY_PATH = {
    "bear": {"warmup_steps": 3, "temp_learning_rate": 1e-3},
    "bcq": {"rl_start_step": 3},
    "cql": {"alpha_learning_rate": 1e-3},
}


def slow(*names):
    return [pytest.param(name, marks=pytest.mark.slow) for name in names]


def weights(recipe, folder, data=DATA, seed=0, **more):
    agent = train(recipe, data, LearnerContext(rng=np.random.default_rng(seed), prepared=folder, **more))
    return {
        name: torch.nn.utils.parameters_to_vector(network.parameters()).detach()
        for name, network in agent.networks.items()
    }


@pytest.mark.skipif(not target(compiler()), reason="no C++ compiler")
@pytest.mark.parametrize("learner", ["bc", "cql", "td3+bc", *slow("awac", "bcq", "bear", "iql", "riql", "rebrac")])
def test_the_replay_follows_plain_d3rlpy_whatever_trained_before_it(learner, tmp_path):
    recipe, folder = benchmark_learners()[learner].recipe(PROFILES["quick"]), tmp_path
    recipe = replace(
        recipe, updates=8, n_step=2 if learner == "td3+bc" else 1, options=recipe.options | EVERY_PATH.get(learner, {})
    )
    compile_updates(recipe, Shapes((5,), (3,)), folder)
    assert len(list(folder.glob("*.so"))) == (2 if learner in ("bear", "bcq", "td3+bc", "rebrac") else 1)

    start = weights(replace(recipe, updates=0), None)
    plain, replayed = weights(recipe, None), weights(recipe, folder)
    assert any(not torch.equal(plain[name], start[name]) for name in plain)
    for name in plain:
        assert (replayed[name] - plain[name]).norm() <= 1e-4 * (plain[name] - start[name]).norm(), name

    weights(recipe, folder, seed=1)
    diverged = weights(recipe, folder, data=replace(DATA, actions=DATA.actions * np.nan))
    again = weights(recipe, folder)
    assert any(vector.isnan().any() for vector in diverged.values())
    assert all(torch.equal(replayed[name], again[name]) for name in again)

    longer, saved = replace(recipe, updates=20), StoredCheckpoint(tmp_path / "saved.npz", 0)
    whole, resumed = (weights(longer, folder, checkpoint=saved) for _ in range(2))
    assert saved.load()["done"] == 16
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


@pytest.mark.skipif(not target(compiler()), reason="no C++ compiler")
@pytest.mark.parametrize("learner", ["bc", *slow("cql", "iql")])
def test_the_replay_of_wide_layers_follows_plain_d3rlpy(learner, tmp_path):
    recipe = replace(benchmark_learners()[learner].recipe(PROFILES["paper"]), updates=3)
    compile_updates(recipe, Shapes((5,), (3,)), tmp_path)
    in_onednn = b"_linear_pointwise" in (tmp_path / "full.so").read_bytes()
    assert in_onednn == (torch.backends.cpu.get_cpu_capability() == "AVX512")

    start = weights(replace(recipe, updates=0), None)
    plain, replayed = weights(recipe, None), weights(recipe, tmp_path)
    for name in plain:
        # The median, since rounding tips some ReLU among so many, and Adam then moves a few weights the other way.
        assert (replayed[name] - plain[name]).abs().median() <= 1e-2 * (plain[name] - start[name]).abs().median(), name


@pytest.mark.parametrize("has_compiler", [False, True])
def test_a_library_for_another_processor_is_never_loaded(has_compiler, tmp_path, monkeypatch):
    recipe, compiled = replace(benchmark_learners()["bc"].quick, updates=2), []
    (tmp_path / "full.so").write_text("it would not load")
    (tmp_path / NEEDS).write_text("avx1024")
    monkeypatch.setattr(engine, "target", lambda command: has_compiler)
    monkeypatch.setattr(engine, "compile_updates", lambda recipe, shapes, folder: compiled.append(folder))
    with engine.runnable_here(tmp_path, recipe, Shapes.of(DATA)) as folder:
        assert [folder] == (compiled if has_compiler else [None])
    if not has_compiler:
        assert torch.equal(weights(recipe, tmp_path)["imitator"], weights(recipe, None)["imitator"])


def test_without_a_compiler_the_run_says_why_it_is_slower(monkeypatch, caplog):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert benchmark_learners()["cql"].engine(PROFILES["quick"]) is None
    assert "slower: 'no-such-compiler'" in caplog.text


@pytest.mark.skipif(not target(compiler()), reason="no C++ compiler")
@pytest.mark.parametrize("learner", ["cql", *slow("bc", "bcq")])
def test_the_discrete_replay_follows_plain_d3rlpy(learner, tmp_path):
    data = Simulator(Gridworld().model()).log_rows(np.full((37, 4), 0.25), 400, np.random.default_rng(0))
    recipe = benchmark_learners()[learner].recipe(PROFILES["quick"], discrete=True)
    recipe = replace(
        recipe, updates=8, options=recipe.options | ({} if learner == "bc" else {"target_update_interval": 3})
    )
    compile_updates(recipe, Shapes.of(data), tmp_path)
    start = weights(replace(recipe, updates=0), None, data)
    plain, replayed = weights(recipe, None, data), weights(recipe, tmp_path, data)
    for name in plain:
        assert (replayed[name] - plain[name]).norm() < 1e-3 * (plain[name] - start[name]).norm(), name
