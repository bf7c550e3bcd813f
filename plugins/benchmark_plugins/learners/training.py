"""Training one agent. Both engines get the same initial weights, batches and noise."""

import io
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from d3rlpy.dataset import TransitionMiniBatch

from benchmark import Array, Dataset, LearnerContext
from benchmark_plugins.learners.agent import Agent, seeded
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.engine import Replay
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


def train(recipe: Recipe, data: Dataset, context: LearnerContext) -> Agent:
    weights_rng, rows_rng, noise_rng = context.rng.spawn(3)
    if recipe.minimise:
        data = replace(data, rewards=-data.rewards)
    agent = Agent(recipe, Scaling.fit(data, recipe.reward_level), weights_rng, context.device)
    engine: Engine = Replay(agent, context.prepared) if context.prepared and not data.pixels else Plain(agent)
    with seeded(noise_rng):
        resumed = 0
        if saved := context.checkpoint.load():
            resumed = int(saved["done"])
            engine.load(saved["engine"])
            torch.set_rng_state(torch.from_numpy(saved["noise"]))
            rows_rng.bit_generator.advance(resumed * recipe.batch_size)  # type: ignore[attr-defined]
        for done in range(resumed, recipe.updates, BATCHES_AT_ONCE):
            context.progress(done / recipe.updates)
            if context.checkpoint.due:
                noise = torch.get_rng_state().numpy()
                context.checkpoint.save({"done": np.array(done), "engine": engine.save(), "noise": noise})
            # floor(u·N), so that agents on datasets of nearly the same size see nearly the same rows
            shares = rows_rng.random((min(BATCHES_AT_ONCE, recipe.updates - done), recipe.batch_size))
            batches = agent.scaling.batch(
                data, (shares * len(data)).astype(np.int64), recipe.n_step, agent.algorithm.gamma
            )
            for step, batch in enumerate(map(Batch, *batches), start=done):
                engine.update(step, batch)
    engine.save()
    return agent
