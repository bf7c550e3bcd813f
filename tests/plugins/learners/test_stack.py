"""The GPU's engine against plain d3rlpy. All of it but the CUDA graph runs on a CPU too."""

import gc
import weakref
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch

import benchmark
from benchmark import Dataset, Edit, Episode, LearnerContext, Simulator
from benchmark.cache.checkpoint import StoredCheckpoint
from benchmark.contracts.context import PROFILES
from benchmark_plugins.learners import adapter, benchmark_learners, gpu_check
from benchmark_plugins.learners.replay import stack as stacking
from benchmark_plugins.learners.replay.stack import Stack
from benchmark_plugins.learners.training import repeatable, train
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
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("bc", "awac", "bcq", "bear", "iql", "riql", "rebrac")
        ),
    ],
)
def test_each_agent_of_a_stack_follows_plain_d3rlpy_on_its_own_data(learner, device):
    assert_follows_plain(recipe(learner, n_step=2, minimise=learner == "td3+bc"), DATASETS, device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("learner", ["cql", *(pytest.param(name, marks=pytest.mark.slow) for name in ("bc", "bcq"))])
def test_a_discrete_stack_follows_plain_d3rlpy(learner, device):
    data = Simulator(Gridworld().model()).log_rows(np.full((37, 4), 0.25), 400, np.random.default_rng(0))
    assert_follows_plain(recipe(learner, discrete=True), [data], device)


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
    # Three observations spoil six transitions, one loses its next action to a deletion, and five rows are appended.
    assert len(stack(recipe("bc"), DATASETS, range(3), "cpu").pool.lines) == 400 + 6 + 1 + 5


@pytest.mark.parametrize("learner", ["cql", *(pytest.param(name, marks=pytest.mark.slow) for name in ("bcq", "bear"))])
def test_nothing_of_an_update_stays_behind_on_the_cpu(learner):
    """The meta device refuses to mix with the CPU, as CUDA does."""
    moved = stack(recipe(learner), DATASETS[:1], [0], "meta")
    moved.generators = [None]
    moved.updates["full"]()
    assert moved.vectors.is_meta


def test_the_constants_that_a_cuda_graph_reads_outlive_its_capture(monkeypatch):
    constants, move = [], stacking._moved

    def moved(module, device):
        constants.extend(map(weakref.ref, move(module, "cpu").buffers()))
        return module

    class OnCpu(str):
        """The stack takes this for CUDA, and torch for the CPU."""

        def __eq__(self, other):
            return other == "cuda"

    monkeypatch.setattr(stacking, "_moved", moved)
    for name in ("Stream", "CUDAGraph", "current_stream"):
        monkeypatch.setattr(torch.cuda, name, MagicMock)
    for name in ("stream", "graph"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    captured = stack(recipe("bcq"), DATASETS[:1], [0], OnCpu("cpu"))
    gc.collect()
    assert captured.updates and constants
    assert all(constant() is not None for constant in constants)


def test_cudnn_is_deterministic_while_an_agent_trains_on_a_gpu():
    with repeatable("cuda"):
        assert torch.backends.cudnn.deterministic
    assert not torch.backends.cudnn.deterministic


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_the_check_says_why_torch_cannot_reach_a_gpu():
    assert benchmark_learners()["robust-policy"].gpu_fault().startswith("torch cannot use it: ")


@pytest.mark.parametrize(("error", "sound"), [(0, True), (0.01, False), (np.nan, False)])
def test_the_check_compares_what_the_device_learns_with_the_cpu(error, sound, monkeypatch):
    errors, learn = [0, error], gpu_check._learned
    monkeypatch.setattr(gpu_check, "_learned", lambda *given: learn(*given) + errors.pop())
    assert (gpu_check.find_fault(recipe("bc"), "cpu") is None) == sound


@needs_gpu
@pytest.mark.parametrize("learner", benchmark_learners())
def test_every_learner_passes_the_check_on_a_gpu(learner):
    assert benchmark_learners()[learner].gpu_fault() is None


@needs_gpu
@pytest.mark.parametrize("pixels", [False, True])
@pytest.mark.parametrize("learner", benchmark_learners())
def test_training_again_on_a_gpu_gives_the_same_bits(learner, pixels):
    frames = np.random.default_rng(0).integers(256, size=(401, 1, 48, 48), dtype=np.uint8)
    data = Dataset.from_episodes([Episode(frames, CLEAN.actions, CLEAN.rewards, False)], -1, 1) if pixels else CLEAN
    brief = replace(benchmark_learners()[learner], updates=40)
    first, again = (weights(brief.fit_many([(data, context(0, device="cuda", stack=4))])[0]) for _ in range(2))
    assert torch.equal(first, again)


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
