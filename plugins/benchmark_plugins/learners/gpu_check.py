"""Whether a GPU learns what the CPU does, over a few updates."""

from dataclasses import replace

import numpy as np
import torch

from benchmark import Dataset, Episode, LearnerContext
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.stack import Stack

UPDATES, AGENTS, ROWS = 4, 2, 200
TOLERANCE = 0.05  # of how far the weights moved: Adam's first steps magnify the rounding of a gradient near zero
PASSING = ("out of memory", "busy")


def find_fault(recipe: Recipe, device: str = "cuda") -> str | None:
    try:
        torch.ones(1, device=device).add(1).item()  # an old driver fails at the first step, an old card at the second
    except RuntimeError as error:
        if any(words in str(error) for words in PASSING):
            raise
        return f"torch cannot use it: {str(error).partition('\n')[0].partition('. ')[0]}"
    found, expected = (_learned(replace(recipe, updates=UPDATES), each, device) for each in (device, "cpu"))
    gap = float((found - expected).norm() / expected.norm())
    return None if gap < TOLERANCE else f"after {UPDATES} updates, its weights differ from the CPU's by {gap:.0%}"


def _learned(recipe: Recipe, device: str, noise_device: str) -> torch.Tensor:
    """How each agent's weights change."""
    rng = np.random.default_rng(0)
    episode = Episode(rng.normal(size=(ROWS + 1, 5)), rng.uniform(-1, 1, (ROWS, 3)), rng.normal(size=ROWS), True)
    data = Dataset.from_episodes([episode], -1, 1)
    trainings = [(data, LearnerContext(rng=own, device=device, stack=AGENTS)) for own in rng.spawn(AGENTS)]
    stack = Stack(recipe, trainings, noise_device)
    weights = [weight for trainee in stack.trainees for weight in trainee.agent.networks.parameters()]
    before = torch.nn.utils.parameters_to_vector(weights)
    stack.train()
    return (torch.nn.utils.parameters_to_vector(weights) - before).detach()
