"""The one adapter between the harness and d3rlpy. d3rlpy and torch load only when an agent is built."""

import gc
import importlib
import io
from collections.abc import Iterable, Mapping
from contextlib import redirect_stderr
from dataclasses import KW_ONLY, asdict, dataclass, replace
from itertools import chain
from typing import Any, ClassVar, Literal

from benchmark import Array, Dataset, FolderContext, Learner, LearnerContext, Policy, Profile, Shapes
from benchmark_plugins.learners.recipe import SIZED, Layers, Recipe, layer_sizes
from benchmark_plugins.learners.replay.toolchain import compiler, has_cuda, target

SMOKE_UPDATES = 100
PIXEL_UPDATES, PIXEL_SMOKE_UPDATES, PIXEL_BATCH = 2_000, 5, 32
PIXEL_RATE = 1e-3
FAMILIES = ("maze", "mixed")
WIDEST_STACK = 16  # a short stack is padded, so a wider one would mostly train padding
DISCRETE_NAMES = {"critic_learning_rate": "learning_rate", "conservative_weight": "alpha"}
# A number must be above zero, but for these. The greatest values follow.
MAY_BE_ZERO = {
    *("gamma", "lam", "beta", "weight_temp", "actor_beta", "critic_beta", "vae_kl_weight", "action_flexibility"),
    *("temp_learning_rate", "alpha_learning_rate", "alpha_threshold", "warmup_steps", "rl_start_step"),
    *("target_smoothing_sigma", "target_smoothing_clip"),
}
AT_MOST = {"n_step": 100, "gamma": 1, "tau": 1, "expectile": 1, "best_share": 1}


@dataclass(frozen=True)
class D3rlpyLearner(Learner):
    """A parameter left as None takes the profile's value. A subclass's own are options of d3rlpy's config.

    `maze` and `mixed` take the place of `quick` on those families of task.
    """

    quick: ClassVar[Recipe]
    paper: ClassVar[Recipe]
    maze: ClassVar[Recipe]
    mixed: ClassVar[Recipe]
    discrete: ClassVar[Recipe | None] = None
    continuous_only: ClassVar[tuple[str, ...]] = ()
    discrete_only: ClassVar[tuple[str, ...]] = ()
    seconds_an_update: ClassVar[tuple[float, float]]  # under quick and paper, on one core

    updates: int | None = None
    batch_size: int | None = None
    n_step: int = 1
    minimise: bool = False
    _: KW_ONLY
    family: Literal["medium", "maze", "mixed"] | None = None
    zero_rewards: bool = False
    hidden: Layers | None = None

    def __post_init__(self) -> None:
        if self.family not in (None, "medium", *FAMILIES):
            raise ValueError("family must be medium, maze or mixed")
        for name, value in self._chosen().items():
            if name in SIZED:  # as text, so that a label can be typed again
                object.__setattr__(self, name, "x".join(map(str, layer_sizes(name, value))))
            elif not isinstance(value, bool | str):
                _check_range(name, value)

    def _chosen(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None and name != "family"}

    def recipe(self, profile: Profile, discrete: bool = False, pixels: bool = False) -> Recipe:
        family, chosen = self.family or profile.family, self._chosen()
        recipe = self.paper if profile.name == "paper" else self.quick
        if discrete and self.discrete:
            recipe = replace(self.discrete, updates=recipe.updates, batch_size=recipe.batch_size, hidden=recipe.hidden)
            chosen = {DISCRETE_NAMES.get(name, name): value for name, value in chosen.items()}
        elif profile.name != "paper" and family in FAMILIES:
            recipe = getattr(self, family, recipe)
        if pixels and profile.name != "paper":
            rates = {name: min(rate, PIXEL_RATE) for name, rate in recipe.options.items() if name.endswith("_rate")}
            recipe = recipe.changed(updates=PIXEL_UPDATES, batch_size=PIXEL_BATCH, **rates)
        if profile.name == "smoke":
            recipe = recipe.changed(updates=PIXEL_SMOKE_UPDATES if pixels else SMOKE_UPDATES)
        return recipe.changed(**chosen)

    def declines(self, data: Dataset) -> str | None:
        return self._declines(Shapes.of(data))

    def _declines(self, shapes: Shapes) -> str | None:
        if shapes.choices and not self.discrete:
            return "The learner needs continuous actions. For discrete ones, choose bc, bcq or cql."
        kind, idle = ("discrete", self.continuous_only) if shapes.choices else ("continuous", self.discrete_only)
        if unused := [name for name in self._chosen() if name in idle]:
            return f"With {kind} actions the learner has no use for {', '.join(unused)}: leave that out."
        return None if shapes.choices or len(shapes.action) == 1 else "The learner needs vectors as actions."

    def typical_seconds(self, profile: Profile) -> float:
        return 0.5 + self.recipe(profile).updates * self.seconds_an_update[profile.name == "paper"]

    def engine(self, profile: Profile) -> str | None:
        machine = None if profile.name == "smoke" else target(compiler())  # smoke is over before a compile would be
        return machine and f"compiled-{machine}"

    def prepare(self, shapes: Shapes, context: FolderContext) -> None:
        _import_d3rlpy()
        from benchmark_plugins.learners.replay.engine import compile_updates

        # Convolutions leave little for a compiler to save, and a cluster's node may lack the login node's compiler.
        if not (self._declines(shapes) or shapes.pixels) and target(compiler()):
            compile_updates(self.recipe(context.profile, bool(shapes.choices)), shapes, context.folder)

    def stack_width(self, profile: Profile, memory: int) -> int:
        """Half the memory is left for the data and for other processes."""
        if not has_cuda():
            return 0
        return min(max(memory // 2 // self.recipe(profile).training_bytes, 1), WIDEST_STACK)

    def gpu_fault(self) -> str | None:
        _import_d3rlpy()
        from benchmark_plugins.learners.gpu_check import find_fault

        return find_fault(self.quick)

    def fit_many(self, trainings: Iterable[tuple[Dataset, LearnerContext]]) -> list[Policy]:
        _import_d3rlpy()
        from benchmark_plugins.learners.replay.stack import Stack

        gc.collect()  # the last stack's closures hold its share of the GPU's memory in a cycle
        data, context = next(rest := iter(trainings))
        trainings = chain([(data, context)], rest)
        if data.pixels:
            return super().fit_many(trainings)
        return [*Stack(self.recipe(context.profile, data.discrete), trainings).train()]

    def fit(self, data: Dataset, context: LearnerContext) -> Policy:
        _import_d3rlpy()
        from benchmark_plugins.learners.training import train

        return train(self.recipe(context.profile, data.discrete, data.pixels), data, context)

    def restore(self, arrays: Mapping[str, Array]) -> Policy:
        _import_d3rlpy()
        from benchmark_plugins.learners.agent import Agent

        return Agent.restore(arrays)


def _check_range(name: str, value: float) -> None:
    if not (value >= 0 if name in MAY_BE_ZERO else value > 0):
        raise ValueError(f"{name} must not be negative" if name in MAY_BE_ZERO else f"{name} must be above zero")
    if value > AT_MOST.get(name, value):
        raise ValueError(f"{name} must be at most {AT_MOST[name]}")


def _import_d3rlpy() -> None:
    """It imports gym, which prints a notice about itself."""
    with redirect_stderr(io.StringIO()):
        importlib.import_module("d3rlpy")
