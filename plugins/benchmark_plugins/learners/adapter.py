"""The one adapter between the harness and d3rlpy. d3rlpy and torch load only when an agent is built."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import ClassVar

from benchmark import Array, Dataset, FolderContext, Learner, LearnerContext, Policy, Profile, Shapes
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.toolchain import compiler, target

SMOKE_UPDATES = 100


@dataclass(frozen=True)
class D3rlpyLearner(Learner):
    """A parameter left as None takes the profile's value. A subclass's own are options of d3rlpy's config."""

    quick: ClassVar[Recipe]
    paper: ClassVar[Recipe]

    updates: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None and not value > 0:
                raise ValueError(f"{name} must be above zero")

    def recipe(self, profile: Profile) -> Recipe:
        recipes = {"smoke": replace(self.quick, updates=SMOKE_UPDATES), "quick": self.quick, "paper": self.paper}
        recipe = recipes[profile.name]
        chosen = {name: value for name, value in asdict(self).items() if value is not None}
        updates, batch_size = chosen.pop("updates", recipe.updates), chosen.pop("batch_size", recipe.batch_size)
        return replace(recipe, updates=updates, batch_size=batch_size, options=recipe.options | chosen)

    def declines(self, data: Dataset) -> str | None:
        if data.discrete or data.actions.ndim != 2 or data.stored_observations.ndim != 2:
            return "The learner needs vectors as observations and continuous vectors as actions."
        return None

    def engine(self, profile: Profile) -> str | None:
        machine = None if profile.name == "smoke" else target(compiler())  # smoke is over before a compile would be
        return machine and f"compiled-{machine}"

    def prepare(self, shapes: Shapes, context: FolderContext) -> None:
        from benchmark_plugins.learners.replay.engine import compile_updates

        compile_updates(self.recipe(context.profile), shapes, context.folder, context.progress)

    def fit(self, data: Dataset, context: LearnerContext) -> Policy:
        from benchmark_plugins.learners.training import train

        return train(self.recipe(context.profile), data, context)

    def restore(self, arrays: Mapping[str, Array]) -> Policy:
        from benchmark_plugins.learners.agent import Agent

        return Agent.restore(arrays)
