"""Training one agent with d3rlpy's own update, called once a step."""

import numpy as np
from d3rlpy.dataset import TransitionMiniBatch

from benchmark import Context, Dataset
from benchmark_plugins.learners.agent import Agent, seeded
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.scaling import Batch, Scaling, draw_rows


def train(recipe: Recipe, data: Dataset, context: Context) -> Agent:
    weights_rng, rows_rng, noise_rng = context.rng.spawn(3)
    agent = Agent(recipe, Scaling.fit(data, recipe.reward_level), weights_rng, context.device)
    with seeded(noise_rng):
        for step in range(recipe.updates):
            update(agent, agent.scaling.batch(data, draw_rows(rows_rng, len(data), (recipe.batch_size,))))
            context.progress(step / recipe.updates)
    return agent


def update(agent: Agent, batch: Batch) -> None:
    # None of the algorithms here reads the next actions or the transitions.
    agent.algorithm.update(
        TransitionMiniBatch(
            **batch._asdict(),
            next_actions=np.zeros_like(batch.actions),
            intervals=np.ones_like(batch.rewards),
            transitions=[],
        )
    )
