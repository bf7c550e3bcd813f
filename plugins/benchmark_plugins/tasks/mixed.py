"""Locomotion data that is mostly poor, with a little good behaviour in it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from benchmark import Array, Context, Episode, Policy, log_episodes
from benchmark_plugins.formats.d4rl import REFERENCE_SCORES
from benchmark_plugins.tasks.behaviour import WEIGHTS, BehaviourPolicy, rounded
from benchmark_plugins.tasks.simulated import SimulatedTask


class Ingredient(NamedTuple):
    """A share of the rows. Its actions are the medium policy's, blended with uniform ones at weight `noise`.

    If `miswired`, each motor runs backward for a whole episode with probability one half. Noise alone would not do:
    its actions average back to the good policy's, which is all that cloning needs.
    """

    share: float
    noise: float = 0.0
    miswired: bool = False


class Impaired(Policy):
    def __init__(self, behaviour: BehaviourPolicy, ingredient: Ingredient) -> None:
        self.behaviour, self.ingredient = behaviour, ingredient

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng, self.shape = rng, (episodes, len(self.behaviour.weights["mean.bias"]))
        self.wiring = rng.choice([-1, 1], self.shape) if self.ingredient.miswired else np.ones(self.shape)

    def act(self, observations: Array) -> Array:
        meant = self.behaviour.squashed(observations.astype(np.float64), self.rng.standard_normal(self.shape))
        uniform = 2 * self.rng.random(self.shape) - 1
        return rounded((1 - self.ingredient.noise) * self.wiring * meant + self.ingredient.noise * uniform)

    def arrays(self) -> Mapping[str, Array]:
        return self.behaviour.weights


class MixedTask(SimulatedTask):
    ingredients: ClassVar[tuple[Ingredient, ...]]
    family = "mixed"

    def log(self, transitions: int, context: Context) -> list[Episode]:
        """Episodes are shuffled, so that any slice of the data holds the same mixture."""
        stored = BehaviourPolicy.load(self.files()[0]).weights
        behaviour = BehaviourPolicy({name: weights.astype(np.float64) for name, weights in stored.items()})
        episodes, logged, due = list[Episode](), 0, 0.0
        for ingredient in self.ingredients:
            due += ingredient.share * transitions
            if (room := round(due) - logged) > 0:
                policy, quiet = Impaired(behaviour, ingredient), Context(rng=context.rng)
                for episode in log_episodes(self, policy, room, quiet):
                    # An ingredient gives at least one episode, which may be more than a small dataset has room for.
                    if logged + len(episode.rewards) <= transitions:
                        episodes.append(episode)
                        logged += len(episode.rewards)
            context.progress(logged / transitions)
        return [episodes[place] for place in context.rng.permutation(len(episodes))]

    def files(self) -> Sequence[Path]:
        return [WEIGHTS / f"{self.name.removesuffix('mixed')}medium.npz"]


class HalfCheetahMixed(MixedTask):
    """HalfCheetah-v5, logged mostly by noisy and miswired copies of the medium policy."""

    name, env_id, reference = "halfcheetah-mixed", "HalfCheetah-v5", REFERENCE_SCORES["halfcheetah"]
    ingredients = Ingredient(0.1), Ingredient(0.1, 0.25), Ingredient(0.1, 0.5), Ingredient(0.7, 0.3, miswired=True)


class HopperMixed(MixedTask):
    """Hopper-v5, logged mostly by noisy and miswired copies of the medium policy."""

    name, env_id, reference = "hopper-mixed", "Hopper-v5", REFERENCE_SCORES["hopper"]
    ingredients = HalfCheetahMixed.ingredients


class Walker2dMixed(MixedTask):
    """Walker2d-v5, logged mostly by noisy and miswired copies of the medium policy."""

    name, env_id, reference = "walker2d-mixed", "Walker2d-v5", REFERENCE_SCORES["walker2d"]
    ingredients = HalfCheetahMixed.ingredients
