"""Training one agent. Both engines get the same initial weights, batches and noise."""

from collections.abc import Iterable, Iterator

import numpy as np
from d3rlpy.dataset import TransitionMiniBatch

from benchmark import Dataset, LearnerContext
from benchmark_plugins.learners.agent import Agent, seeded
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.engine import replay
from benchmark_plugins.learners.scaling import Batch, Scaling

BATCHES_AT_ONCE = 16


def train(recipe: Recipe, data: Dataset, context: LearnerContext) -> Agent:
    weights_rng, rows_rng, noise_rng = context.rng.spawn(3)
    agent = Agent(recipe, Scaling.fit(data, recipe.reward_level), weights_rng, context.device)

    def batches() -> Iterator[Batch]:
        for done in range(0, recipe.updates, BATCHES_AT_ONCE):
            context.progress(done / recipe.updates)
            # floor(u·N), so that agents on datasets of nearly the same size see nearly the same rows
            shares = rows_rng.random((min(BATCHES_AT_ONCE, recipe.updates - done), recipe.batch_size))
            yield from map(Batch, *agent.scaling.batch(data, (shares * len(data)).astype(np.int64)))

    with seeded(noise_rng):
        if context.prepared:
            replay(agent, batches(), context.prepared)
        else:
            plain(agent, batches())
    return agent


def plain(agent: Agent, batches: Iterable[Batch]) -> None:
    for batch in batches:
        # None of the algorithms here reads the next actions or the transitions.
        unread = {"next_actions": np.zeros_like(batch.actions), "transitions": []}
        agent.algorithm.update(TransitionMiniBatch(**batch._asdict(), intervals=np.ones_like(batch.rewards), **unread))
