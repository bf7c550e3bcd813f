"""The one adapter between the harness and d3rlpy. d3rlpy and torch load only when an agent is built."""

import gc
import importlib
import io
from collections.abc import Iterable, Mapping
from contextlib import redirect_stderr
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import ClassVar

from benchmark import Array, Dataset, FolderContext, Learner, LearnerContext, Policy, Profile, Shapes
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.toolchain import compiler, has_cuda, target

SMOKE_UPDATES = 100
PIXEL_UPDATES, PIXEL_SMOKE_UPDATES, PIXEL_BATCH = 2_000, 5, 32
PIXEL_RATE = 1e-3
MOST_STEPS = 100
WIDEST_STACK = 16  # a short stack is padded, so a wider one would mostly train padding
DISCRETE_NAMES = {"critic_learning_rate": "learning_rate", "conservative_weight": "alpha"}


@dataclass(frozen=True)
class D3rlpyLearner(Learner):
    """A parameter left as None takes the profile's value. A subclass's own are options of d3rlpy's config."""

    quick: ClassVar[Recipe]
    paper: ClassVar[Recipe]
    discrete: ClassVar[Recipe | None] = None
    seconds_an_update: ClassVar[tuple[float, float]]  # under quick and paper, on one core

    updates: int | None = None
    batch_size: int | None = None
    n_step: int = 1
    minimise: bool = False

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, bool | None) and not value > 0:
                raise ValueError(f"{name} must be above zero")
        if self.n_step > MOST_STEPS:
            raise ValueError(f"n_step must be at most {MOST_STEPS}")

    def recipe(self, profile: Profile, discrete: bool = False, pixels: bool = False) -> Recipe:
        recipe = self.paper if profile.name == "paper" else self.quick
        chosen = {name: value for name, value in asdict(self).items() if value is not None}
        if discrete and self.discrete:
            recipe = replace(self.discrete, updates=recipe.updates, batch_size=recipe.batch_size, hidden=recipe.hidden)
            chosen = {DISCRETE_NAMES.get(name, name): value for name, value in chosen.items()}
        if pixels and profile.name != "paper":
            rates = {name: min(rate, PIXEL_RATE) for name, rate in recipe.options.items() if name.endswith("_rate")}
            recipe = replace(recipe, updates=PIXEL_UPDATES, batch_size=PIXEL_BATCH, options=recipe.options | rates)
        if profile.name == "smoke":
            recipe = replace(recipe, updates=PIXEL_SMOKE_UPDATES if pixels else SMOKE_UPDATES)
        own = {name: chosen.pop(name) for name in ("updates", "batch_size", "n_step", "minimise") if name in chosen}
        return replace(recipe, **own, options=recipe.options | chosen)

    def declines(self, data: Dataset) -> str | None:
        return self._declines(Shapes.of(data))

    def _declines(self, shapes: Shapes) -> str | None:
        if shapes.choices and not self.discrete:
            return "The learner needs continuous actions. For discrete ones, choose bc, bcq or cql."
        if shapes.choices and getattr(self, "actor_learning_rate", None):
            return "With discrete actions the learner has no actor: leave out actor_learning_rate."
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


def _import_d3rlpy() -> None:
    """It imports gym, which prints a notice about itself."""
    with redirect_stderr(io.StringIO()):
        importlib.import_module("d3rlpy")
