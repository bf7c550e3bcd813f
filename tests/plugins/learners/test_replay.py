"""The compiled replay against plain d3rlpy. Each learner compiles once, which is most of this file's time."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmark import Edit, LearnerContext, Shapes
from benchmark.contexts import PROFILES
from benchmark_plugins.learners import benchmark_learners
from benchmark_plugins.learners.replay.engine import compile_updates
from benchmark_plugins.learners.replay.toolchain import compiler, target
from benchmark_plugins.learners.training import train
from toys import random_data

DATA = random_data(0, [40] * 10, observed=5, acted=3)
EARLY_SWITCH = {"bear": {"warmup_steps": 3}, "bcq": {"rl_start_step": 3}}


@pytest.fixture(scope="module", params=benchmark_learners())
def compiled(request, tmp_path_factory):
    if not target(compiler()):
        pytest.skip("no C++ compiler")
    torch.set_num_threads(1)
    recipe = benchmark_learners()[request.param].recipe(PROFILES["quick"])
    recipe = replace(recipe, updates=8, options=recipe.options | EARLY_SWITCH.get(request.param, {}))
    folder = tmp_path_factory.mktemp("compiled")
    compile_updates(recipe, Shapes((5,), (3,)), folder, lambda done: None)
    return recipe, folder


def weights(recipe, folder, data=DATA, seed=0):
    agent = train(recipe, data, LearnerContext(rng=np.random.default_rng(seed), prepared=folder))
    return {
        name: torch.nn.utils.parameters_to_vector(network.parameters()).detach()
        for name, network in agent.networks.items()
    }


def test_the_replay_follows_plain_d3rlpy_through_every_branch(compiled):
    recipe, folder = compiled
    start = weights(replace(recipe, updates=0), None)
    plain, replayed = weights(recipe, None), weights(recipe, folder)
    assert any(not torch.equal(plain[name], start[name]) for name in plain)
    for name in plain:
        assert (replayed[name] - plain[name]).norm() <= 1e-4 * (plain[name] - start[name]).norm(), name


def test_an_agent_is_bit_identical_whatever_trained_before_it(compiled):
    first = weights(*compiled)
    weights(*compiled, seed=1)
    diverged = weights(*compiled, data=replace(DATA, actions=DATA.actions * np.nan))
    again = weights(*compiled, data=Edit().apply(DATA))
    assert any(vector.isnan().any() for vector in diverged.values())
    assert all(torch.equal(first[name], again[name]) for name in first)


def test_without_a_compiler_the_run_says_why_it_is_slower(monkeypatch, caplog):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert benchmark_learners()["cql"].engine(PROFILES["quick"]) is None
    assert "slower: 'no-such-compiler'" in caplog.text
