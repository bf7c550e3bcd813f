"""The GPU's engine against plain d3rlpy. All of it but the CUDA graph runs on a CPU too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import benchmark
from benchmark import Edit, LearnerContext, Simulator
from benchmark.cache.checkpoint import StoredCheckpoint
from benchmark.contracts.context import PROFILES
from benchmark_plugins.learners import adapter, benchmark_learners
from benchmark_plugins.learners.replay.stack import Stack
from benchmark_plugins.learners.training import train
from benchmark_plugins.tasks.gridworld import Gridworld
from toys import random_data

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
CLEAN = random_data(0, [40] * 10, observed=5, acted=3)
ROWS = np.array([7, 100, 300])
DATASETS = [
    CLEAN,
    Edit(ROWS, CLEAN.observations_at(ROWS) + 9).apply(CLEAN),
    Edit(deleted=np.arange(50, 90), appended=random_data(1, [5], observed=5, acted=3)).apply(CLEAN),
]


def recipe(learner, updates=6, discrete=False, **more):
    return replace(benchmark_learners()[learner].recipe(PROFILES["quick"], discrete), updates=updates, **more)


def context(seed, **more):
    return LearnerContext(rng=np.random.default_rng(seed), **more)


def weights(agent):
    return torch.nn.utils.parameters_to_vector(agent.networks.parameters()).detach().cpu()


def stack(recipe, datasets, seeds, device, checkpoints=None):
    saving = [{"checkpoint": each} for each in checkpoints] if checkpoints else [{}] * len(seeds)
    contexts = [context(seed, device=device, stack=4, **more) for seed, more in zip(seeds, saving, strict=True)]
    return Stack(recipe, zip(datasets, contexts, strict=True))


def assert_follows_plain(recipe, datasets, device):
    for seed, agent in enumerate(stack(recipe, datasets, range(len(datasets)), device).train()):
        start, plain = (
            weights(train(each, datasets[seed], context(seed, device=device)))
            for each in (replace(recipe, updates=0), recipe)
        )
        assert (weights(agent) - plain).norm() < 1e-3 * (plain - start).norm()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "learner",
    [
        "cql",
        "td3+bc",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("bc", "awac", "bcq", "bear", "iql", "riql")),
    ],
)
def test_each_agent_of_a_stack_follows_plain_d3rlpy_on_its_own_data(learner, device):
    assert_follows_plain(recipe(learner, n_step=2, minimise=learner == "td3+bc"), DATASETS, device)


@pytest.mark.parametrize("device", DEVICES)
def test_a_discrete_stack_follows_plain_d3rlpy(device):
    data = Simulator(Gridworld().model()).log_rows(np.full((37, 4), 0.25), 400, np.random.default_rng(0))
    assert_follows_plain(recipe("cql", discrete=True), [data], device)


@pytest.mark.parametrize("device", DEVICES)
def test_an_agent_does_not_depend_on_its_neighbours_or_on_a_stop(device, tmp_path):
    long, broken = recipe("td3+bc", 20), replace(CLEAN, actions=CLEAN.actions * np.nan)
    alone = weights(stack(long, DATASETS[1:2], [5], device).train()[0])
    saved = [StoredCheckpoint(tmp_path / f"{place}.npz", 0) for place in range(2)]
    for _ in range(2):
        diverged, second = stack(long, [broken, DATASETS[1]], [0, 5], device, saved).train()
        assert weights(diverged).isnan().any()
        assert torch.equal(weights(second), alone)
        assert saved[1].load()["done"] == 16


def test_a_stack_holds_the_clean_rows_once_and_then_only_what_differs():
    # Three observations spoil six transitions, and five rows are appended.
    assert len(stack(recipe("bc"), DATASETS, range(3), "cpu").pool.lines) == 400 + 6 + 5


def test_nothing_of_an_update_stays_behind_on_the_cpu():
    """The meta device refuses to mix with the CPU, as CUDA does."""
    moved = stack(recipe("cql"), DATASETS[:1], [0], "meta")
    moved.generators = [None]
    moved.updates["full"]()
    assert moved.vectors.is_meta


def test_the_stack_width_fits_the_memory(monkeypatch):
    monkeypatch.setattr(adapter, "has_cuda", lambda: True)
    widths = [benchmark_learners()["cql"].stack_width(PROFILES["paper"], gb * 10**9) for gb in (1, 8, 80)]
    assert widths[0] == 1 < widths[1] < widths[2] == 16


@needs_gpu
@pytest.mark.parametrize("task", ["pendulum", "cartpole", "lane-keeping"])
def test_a_run_on_the_gpu_says_so_in_its_record(task):
    rows = benchmark.run("noise", ["bc", "cql"], task=task, profile="smoke", device="cuda")
    assert (rows.status == "ok").all()
    assert "cuda-stack" in Path(rows.record[0]).read_text()
