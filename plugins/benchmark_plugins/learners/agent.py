"""A d3rlpy algorithm, built from a recipe, as a policy that the harness can run and save."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, fields
from typing import Any, Self

import d3rlpy
import numpy as np
import torch
from d3rlpy.algos import QLearningAlgoBase

from benchmark import Array, Policy
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.repairs import repair
from benchmark_plugins.learners.scaling import Scaling


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """d3rlpy draws from torch's global generator. Seed that from ours, and put it back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def configure(recipe: Recipe) -> Any:
    """A new d3rlpy config. Its factories are named by role; BC's, which have no role, are the actor's."""
    config = getattr(d3rlpy.algos, f"{recipe.algorithm}Config")
    factories: dict[str, object] = {}
    for name in (field.name for field in fields(config)):
        if name.endswith("encoder_factory"):
            role = name.removesuffix("encoder_factory").rstrip("_") or "actor"
            layer_norm = recipe.critic_layer_norm and role in ("critic", "value")
            factories[name] = d3rlpy.models.VectorEncoderFactory(recipe.hidden[role], use_layer_norm=layer_norm)
        elif name.endswith("optim_factory") and recipe.anneal:
            every = recipe.options.get("update_actor_interval", 1) if name.startswith("actor") else 1
            schedule = d3rlpy.optimizers.CosineAnnealingLRFactory(T_max=math.ceil(recipe.updates / every))
            factories[name] = d3rlpy.optimizers.AdamFactory(lr_scheduler_factory=schedule)
    return config(batch_size=recipe.batch_size, **factories, **recipe.options)


class Agent(Policy):
    def __init__(self, recipe: Recipe, scaling: Scaling, rng: np.random.Generator, device: str = "cpu") -> None:
        self.recipe, self.scaling, self.rng, self.device = recipe, scaling, rng, device
        self.algorithm: QLearningAlgoBase[Any, Any] = configure(recipe).create(device=device)
        with seeded(rng):
            self.algorithm.create_impl(scaling.mean.shape, len(scaling.action_centre))
        repair(self.algorithm)
        self.networks = torch.nn.ModuleDict(self.algorithm.impl.modules.get_torch_modules())
        self._samples = "vae_decoder" in self.networks  # BCQ and BEAR choose among sampled actions

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        recipe = Recipe(**json.loads(arrays["recipe"].item()))
        scaling = Scaling(**{field.name: arrays[f"scaling.{field.name}"] for field in fields(Scaling)})
        agent = cls(recipe, scaling, np.random.default_rng(0))
        agent.networks.load_state_dict({name: torch.tensor(arrays[name]) for name in agent.networks.state_dict()})
        return agent

    def arrays(self) -> Mapping[str, Array]:
        return {
            "recipe": np.array(json.dumps(asdict(self.recipe))),
            **{f"scaling.{name}": array for name, array in vars(self.scaling).items()},
            **{name: tensor.cpu().numpy() for name, tensor in self.networks.state_dict().items()},
        }

    def reset(self, episodes: int, rng: np.random.Generator) -> None:
        self.rng = rng

    def act(self, observations: Array) -> Array:
        # d3rlpy's `predict` sets every network's mode and converts twice, which costs more than a small network does.
        inputs = torch.from_numpy(self.scaling.standardise(observations)).to(self.device)
        with seeded(self.rng) if self._samples else nullcontext(), torch.inference_mode():
            actions = self.algorithm.impl.inner_predict_best_action(inputs)
        return self.scaling.to_environment(actions.cpu().numpy())
