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
from benchmark_plugins.learners.riql import make_robust
from benchmark_plugins.learners.scaling import Scaling


def torch_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


@contextmanager
def seeded(rng: np.random.Generator, device: str = "cpu") -> Iterator[torch.Generator]:
    """d3rlpy draws from the device's global generator. Seed that from ours, and put it back afterwards."""
    with torch.random.fork_rng(devices=[0] if device == "cuda" else []):
        generator = torch.cuda.default_generators[0] if device == "cuda" else torch.default_generator
        yield generator.manual_seed(torch_seed(rng))


def configure(recipe: Recipe, observation: tuple[int, ...] = ()) -> Any:
    """A new d3rlpy config. Its factories are named by role; one with no role is the only network's."""
    config = getattr(d3rlpy.algos, f"{recipe.algorithm}Config")
    factories: dict[str, object] = {}
    for name in (field.name for field in fields(config)):
        if name.endswith("encoder_factory"):
            role = name.removesuffix("encoder_factory").rstrip("_") or (
                "actor" if recipe.algorithm.endswith("BC") else "critic"
            )
            layer_norm = recipe.critic_layer_norm and role in ("critic", "value")
            factories[name] = _encoder(recipe.hidden[role], layer_norm, observation)
        elif name.endswith("optim_factory") and recipe.anneal:
            every = recipe.options.get("update_actor_interval", 1) if name.startswith("actor") else 1
            schedule = d3rlpy.optimizers.CosineAnnealingLRFactory(T_max=math.ceil(recipe.updates / every) or 1)
            factories[name] = d3rlpy.optimizers.AdamFactory(lr_scheduler_factory=schedule)
    return config(batch_size=recipe.batch_size, **factories, **recipe.options)


def _encoder(hidden: list[int], layer_norm: bool, observation: tuple[int, ...]) -> Any:
    if len(observation) != 3:
        return d3rlpy.models.VectorEncoderFactory(hidden, use_layer_norm=layer_norm)
    # d3rlpy's own filters need more than 32×32. These halve any image until it is small.
    filters, side, channels = list[list[int]](), min(observation[1:]), min(hidden[0] // 4, 32)
    while side > 6 or not filters:
        size, stride = (4, 4) if side >= 40 else (min(side, 3), 2)
        filters.append([channels * min(len(filters) + 1, 2), size, stride])
        side = (side - size) // stride + 1
    return d3rlpy.models.PixelEncoderFactory(filters, feature_size=hidden[-1])


class Agent(Policy):
    def __init__(self, recipe: Recipe, scaling: Scaling, rng: np.random.Generator, device: str = "cpu") -> None:
        self.recipe, self.scaling, self.rng, self.device = recipe, scaling, rng, device
        self.algorithm: QLearningAlgoBase[Any, Any] = configure(recipe, scaling.mean.shape).create(
            device="cuda:0" if device == "cuda" else device
        )
        with seeded(rng):
            self.algorithm.create_impl(scaling.mean.shape, int(scaling.choices) or len(scaling.action_centre))
        repair(self.algorithm)
        if recipe.robust:
            make_robust(self.algorithm.impl)
        self.networks = torch.nn.ModuleDict(self.algorithm.impl.modules.get_torch_modules())
        self._samples = "vae_decoder" in self.networks  # BCQ and BEAR choose among sampled actions
        self._imitates = recipe.algorithm == "DiscreteBC"

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        recipe = Recipe(**json.loads(arrays["recipe"].item()))
        scaling = Scaling(
            **{name.removeprefix("scaling."): arrays[name] for name in arrays if name.startswith("scaling.")}
        )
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
        if self._imitates:
            chances = self._chances(observations)
            return (chances / self.rng.exponential(size=chances.shape)).argmax(axis=1)
        # d3rlpy's `predict` sets every network's mode and converts twice, which costs more than a small network does.
        with seeded(self.rng) if self._samples else nullcontext(), torch.inference_mode():
            actions = self.algorithm.impl.inner_predict_best_action(self._inputs(observations))
        return self.scaling.to_environment(actions.cpu().numpy())

    def probabilities(self, observations: Array) -> Array | None:
        if not self.scaling.choices:
            return None
        return (
            self._chances(observations) if self._imitates else np.eye(int(self.scaling.choices))[self.act(observations)]
        )

    @torch.inference_mode()
    def values(self, observations: Array, actions: Array) -> Array:
        if "q_funcs" not in self.networks:
            return super().values(observations, actions)
        values = self.algorithm.impl.predict_value(self._inputs(observations), self._actions(actions))
        return values.cpu().numpy() / self.scaling.reward_factor

    @torch.inference_mode()
    def features(self, observations: Array, actions: Array) -> Array:
        if "q_funcs" not in self.networks:
            return super().features(observations, actions)
        encoder, inputs = self.algorithm.impl.q_function[0].encoder, self._inputs(observations)
        if choices := int(self.scaling.choices):  # a discrete critic takes no action, and has an output for each
            return np.hstack([encoder(inputs).cpu().numpy(), np.eye(choices, dtype=np.float32)[actions]])
        return encoder(inputs, self._actions(actions)).cpu().numpy()

    def action_gradient(self, observations: Array, weights: Array) -> Array:
        if self.scaling.choices or self._samples:
            return super().action_gradient(observations, weights)
        inputs = self._inputs(observations).requires_grad_()
        actions = self.algorithm.impl.inner_predict_best_action(inputs)
        pull = torch.from_numpy(np.float32(weights * self.scaling.action_reach)).to(self.device)
        return self.scaling.gradient_as_logged(
            torch.autograd.grad(actions, inputs, pull)[0].cpu().numpy(), observations
        )

    def value_gradient(self, observations: Array, actions: Array) -> tuple[Array, Array]:
        if "q_funcs" not in self.networks or self.scaling.choices:
            return super().value_gradient(observations, actions)
        inputs = self._inputs(observations).requires_grad_(), self._actions(actions).requires_grad_()
        total = self.algorithm.impl._q_func_forwarder.compute_expected_q(*inputs, "mean").sum() / float(
            self.scaling.reward_factor
        )
        by_observation, by_action = (gradient.cpu().numpy() for gradient in torch.autograd.grad(total, inputs))
        reach = np.where(self.scaling.action_reach > 0, self.scaling.action_reach, 1)
        return self.scaling.gradient_as_logged(by_observation, observations), by_action / reach

    def _actions(self, actions: Array) -> torch.Tensor:
        return torch.from_numpy(self.scaling.from_environment(actions)).to(self.device)

    @torch.inference_mode()
    def _chances(self, observations: Array) -> Array:
        """Discrete cloning keeps the whole distribution that it fitted: d3rlpy's argmax would drop the rare actions."""
        return self.networks["imitator"](self._inputs(observations)).logits.double().softmax(dim=1).cpu().numpy()

    def _inputs(self, observations: Array) -> torch.Tensor:
        return torch.from_numpy(self.scaling.standardise(observations)).to(self.device)
