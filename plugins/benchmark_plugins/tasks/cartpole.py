"""A task with discrete actions."""

from collections.abc import Mapping

import numpy as np

from benchmark import Array, Context, Episode, Policy, log_episodes
from benchmark_plugins.tasks.simulated import SimulatedTask

GAINS = np.array([0.1, 0.2, 3.0, 0.6])
EXPLORATION = 0.5


class Balancer(Policy):
    """Pushes the cart toward where the pole is falling, or else at random."""

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng = rng

    def act(self, observations: Array) -> Array:
        return ((observations @ GAINS > 0) ^ (self.rng.random(len(observations)) < EXPLORATION / 2)).astype(np.int64)

    def arrays(self) -> Mapping[str, Array]:
        return {"gains": GAINS}


class CartPole(SimulatedTask):
    """CartPole-v1, logged by a linear controller that acts at random half the time."""

    name, env_id, reference, usual_limit = "cartpole", "CartPole-v1", (22.0, 500.0), 20_000

    def log(self, transitions: int, context: Context) -> list[Episode]:
        return log_episodes(self, Balancer(), transitions, context)
