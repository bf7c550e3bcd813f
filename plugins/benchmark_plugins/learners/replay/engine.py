"""Compiling an algorithm's updates into libraries, and training with them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from benchmark import Array, Shapes
from benchmark_plugins.learners.agent import Agent, configure
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.state import State
from benchmark_plugins.learners.replay.toolchain import compiler, instructions, target
from benchmark_plugins.learners.scaling import Batch, Scaling

if TYPE_CHECKING:
    from benchmark_plugins.learners.replay.recording import Recording

NEEDS = "instructions.txt"
OPTIONS = {
    "compile_threads": 1,
    "cpp.threads": 1,
    # Each of these costs seconds, and gains nothing on graphs that are compiled once.
    "pattern_matcher": False,
    "cpp.vec_isa_ok": True,
    "aot_inductor.precompile_headers": False,
    "aot_inductor.enable_line_tables": False,
}


def branch(config: Any, step: int) -> str:
    """Names the path that d3rlpy takes at an update. A recording holds one path, so each needs its own."""
    if step < getattr(config, "warmup_steps", 0) or step < getattr(config, "rl_start_step", 0):
        return "warm-up"
    if step % getattr(config, "target_update_interval", 1):
        return "no-sync"
    return "critic" if step % getattr(config, "update_actor_interval", 1) else "full"


def record_branches(recipe: Recipe, shapes: Shapes) -> Iterator[tuple[str, Recording]]:
    from benchmark_plugins.learners.replay.recording import record

    config = configure(recipe)
    for name, step in {branch(config, step): step for step in range(recipe.updates)}.items():
        yield name, record(Agent(recipe, Scaling.identity(shapes), np.random.default_rng(0)), step)


def compile_updates(recipe: Recipe, shapes: Shapes, folder: Path) -> None:
    """Leave in `folder` a library for each branch, and a list of the random draws that it takes."""
    from torch._inductor.utils import fresh_cache

    from benchmark_plugins.learners.replay.lowering import faster_lowerings

    for name, (graph, inputs, draws) in record_branches(recipe, shapes):
        with fresh_cache(dir=str(folder)), faster_lowerings():
            library = torch._inductor.aot_compile(graph, inputs, options=OPTIONS | {"cpp.cxx": (compiler(),)})
            shutil.copy(str(library), folder / f"{name}.so")
        (folder / f"{name}.draws").write_text(json.dumps(draws))
    (folder / NEEDS).write_text(" ".join(sorted(instructions())))


@contextmanager
def runnable_here(prepared: Path, recipe: Recipe, shapes: Shapes) -> Iterator[Path | None]:
    """A cluster's nodes may differ. One that lacks an instruction of the builder compiles its own, if it can."""
    if (prepared / NEEDS).exists() and set((prepared / NEEDS).read_text().split()) <= instructions():
        yield prepared
    elif not target(compiler()):
        yield None
    else:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            compile_updates(recipe, shapes, Path(folder))
            yield Path(folder)


class CompiledUpdate:
    def __init__(self, library: Path) -> None:
        self._runner = torch._C._aoti.AOTIModelContainerRunnerCpu(str(library), 1)
        draws = json.loads(library.with_suffix(".draws").read_text())
        self._draws = [(getattr(torch.empty(shape), method), arguments) for method, shape, arguments in draws]

    def __call__(self, state: torch.Tensor, batch: Batch) -> torch.Tensor:
        # These are d3rlpy's own draws in its own order, so one seed gives both engines the same noise.
        noise = [fill(*arguments) for fill, arguments in self._draws]
        return self._runner.run([state, *map(torch.from_numpy, batch), *noise])[0]


class Replay:
    """Trains with the libraries in `folder`. All that changes is one vector."""

    def __init__(self, agent: Agent, folder: Path) -> None:
        self._updates = {library.stem: CompiledUpdate(library) for library in folder.glob("*.so")}
        self._state, self._config = State(agent), agent.algorithm.config
        self._vector = self._state.read()

    def update(self, step: int, batch: Batch) -> None:
        self._vector = self._updates[branch(self._config, step)](self._vector, batch)

    def save(self) -> Array:
        self._state.write(self._vector)
        return self._vector.numpy()

    def load(self, saved: Array) -> None:
        self._vector = torch.tensor(saved)
