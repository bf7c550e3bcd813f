"""Training one agent. Every engine gets the same initial weights, batches and noise."""

import io
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import NamedTuple, Protocol, Self

import numpy as np
import torch
from d3rlpy.dataset import TransitionMiniBatch

from benchmark import Array, Dataset, LearnerContext, Shapes
from benchmark_plugins.learners.agent import Agent, seeded
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.engine import Replay, runnable_here
from benchmark_plugins.learners.scaling import Batch, Scaling

BATCHES_AT_ONCE = 16


class Engine(Protocol):
    def update(self, step: int, batch: Batch) -> None: ...

    def save(self) -> Array:
        """All that training has changed. The agent is up to date afterwards."""

    def load(self, saved: Array) -> None: ...


class Plain:
    """d3rlpy's own update."""

    def __init__(self, agent: Agent) -> None:
        self.algorithm = agent.algorithm

    def update(self, step: int, batch: Batch) -> None:
        # None of the algorithms here reads the next actions or the transitions.
        unread = {"next_actions": np.zeros_like(batch.actions), "transitions": []}
        self.algorithm.set_grad_step(step)
        self.algorithm.update(TransitionMiniBatch(**batch._asdict(), **unread))

    def save(self) -> Array:
        self.algorithm.impl.save_model(buffer := io.BytesIO())
        return np.frombuffer(buffer.getvalue(), np.uint8)

    def load(self, saved: Array) -> None:
        self.algorithm.impl.load_model(io.BytesIO(saved.tobytes()))


class Trainee(NamedTuple):
    """An agent in training, with the random streams that it has on any engine."""

    agent: Agent
    context: LearnerContext
    rows_rng: np.random.Generator
    noise_rng: np.random.Generator

    @classmethod
    def start(cls, recipe: Recipe, data: Dataset, context: LearnerContext, device: str) -> tuple[Self, Dataset]:
        """With the data as it is to be learned."""
        weights_rng, rows_rng, noise_rng = context.rng.spawn(3)
        if recipe.minimise:
            data = replace(data, rewards=-data.rewards)
        agent = Agent(recipe, Scaling.fit(data, recipe.reward_level), weights_rng, device)
        return cls(agent, context, rows_rng, noise_rng), data

    def draw_rows(self, done: int, count: int) -> Array:
        """The next few batches. floor(u·N) lets agents on datasets of nearly the same size see nearly the same rows."""
        recipe = self.agent.recipe
        shares = self.rows_rng.random((min(BATCHES_AT_ONCE, recipe.updates - done), recipe.batch_size))
        return (shares * count).astype(np.int64)

    def save(self, done: int, engine: Array, noise: torch.Generator) -> None:
        self.context.checkpoint.save({"done": np.array(done), "engine": engine, "noise": noise.get_state().numpy()})

    def resume(self, saved: Mapping[str, Array], noise: torch.Generator) -> int:
        noise.set_state(torch.from_numpy(saved["noise"]))
        self.rows_rng.bit_generator.advance(int(saved["done"]) * self.agent.recipe.batch_size)  # type: ignore[attr-defined]
        return int(saved["done"])


def repeatable(device: str) -> AbstractContextManager[object]:
    """Left alone, cuDNN sums a convolution's gradient in any order, and rounds its inputs to ten bits."""
    if device != "cuda":
        return nullcontext()
    return torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False)


def train(recipe: Recipe, data: Dataset, context: LearnerContext) -> Agent:
    trainee, data = Trainee.start(recipe, data, context, context.device)
    agent, resumed = trainee.agent, 0
    engine: Engine = Plain(agent)
    if context.prepared and not data.pixels:
        with runnable_here(context.prepared, recipe, Shapes.of(data)) as folder:
            engine = Replay(agent, folder) if folder else engine
    with repeatable(context.device), seeded(trainee.noise_rng, context.device) as noise:
        if saved := context.checkpoint.load():
            engine.load(saved["engine"])
            resumed = trainee.resume(saved, noise)
        for done in range(resumed, recipe.updates, BATCHES_AT_ONCE):
            context.progress(done / recipe.updates)
            if context.checkpoint.due:
                trainee.save(done, engine.save(), noise)
            batches = agent.scaling.batch(
                data, trainee.draw_rows(done, len(data)), recipe.n_step, agent.algorithm.gamma
            )
            for step, batch in enumerate(map(Batch, *batches, strict=False), start=done):
                engine.update(step, batch)
    engine.save()
    return agent
