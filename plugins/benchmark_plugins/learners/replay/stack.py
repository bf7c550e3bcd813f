"""Training several agents as one, on a GPU: the recorded update is mapped over them and replayed as a CUDA graph."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch.fx import GraphModule

from benchmark import Dataset, LearnerContext, Shapes
from benchmark_plugins.learners.agent import Agent, torch_seed
from benchmark_plugins.learners.recipe import Recipe
from benchmark_plugins.learners.replay.engine import branch, record_branches
from benchmark_plugins.learners.replay.pool import Pool
from benchmark_plugins.learners.replay.recording import Recording
from benchmark_plugins.learners.replay.state import State
from benchmark_plugins.learners.training import BATCHES_AT_ONCE, Trainee

WARM_UP = 3


class Stack:
    """A short stack is padded with copies of its first agent, so that no result depends on how many others there were.

    Every tensor stays in one place, which is what a CUDA graph needs. With `noise_device`, a stack on the CPU can take
    the very noise that one on a GPU does.
    """

    def __init__(
        self, recipe: Recipe, trainings: Iterable[tuple[Dataset, LearnerContext]], noise_device: str = ""
    ) -> None:
        self.recipe, self.trainees = recipe, list[Trainee]()
        for given, context in trainings:
            trainee, data = Trainee.start(recipe, given, context, "cpu")
            if not self.trainees:
                self.pool, shapes = Pool(recipe.n_step, trainee.agent.algorithm.gamma), Shapes.of(data)
            self.trainees.append(trainee)
            self.pool.add(data, trainee.agent.scaling)
        self.device, self.states = context.device, [State(trainee.agent) for trainee in self.trainees]
        self.noise_device = noise_device or self.device
        self.places = [*range(len(self.trainees)), *[0] * (context.stack - len(self.trainees))]
        self.pool.send(self.device, self.places)
        self.vectors = torch.stack([self.states[place].read() for place in self.places]).to(self.device)
        self.rows = torch.zeros(len(self.places), recipe.batch_size, dtype=torch.int64, device=self.device)
        self.captured = list[object]()  # a CUDA graph holds only addresses, so its constants must be kept alive here
        self.updates = {name: self._update(recording) for name, recording in record_branches(recipe, shapes)}

    def train(self) -> list[Agent]:
        self.generators = [
            torch.Generator(self.noise_device).manual_seed(torch_seed(trainee.noise_rng)) for trainee in self.trainees
        ]
        context, config = self.trainees[0].context, self.trainees[0].agent.algorithm.config
        for done in range(self._resume(), self.recipe.updates, BATCHES_AT_ONCE):
            context.progress(done / self.recipe.updates)
            if context.checkpoint.due:
                self._save(done)
            drawn = [
                trainee.draw_rows(done, count) for trainee, count in zip(self.trainees, self.pool.lengths, strict=True)
            ]
            batches = torch.from_numpy(np.stack(drawn, axis=1)[:, self.places]).to(self.device)
            for step, rows in enumerate(batches, start=done):
                self.rows.copy_(rows)
                self.updates[branch(config, step)]()
        for state, vector in zip(self.states, self.vectors.cpu(), strict=False):
            state.write(vector)
        return [trainee.agent for trainee in self.trainees]

    def _update(self, recording: Recording) -> Callable[[], None]:
        mapped = torch.func.vmap(_moved(recording.graph, self.device))
        noise = [torch.zeros(len(self.places), *draw.shape, device=self.noise_device) for draw in recording.draws]

        @torch.no_grad()
        def compute() -> None:
            inputs = *self.pool.batches(self.rows), *(tensor.to(self.device) for tensor in noise)
            self.vectors.copy_(mapped(self.vectors, *inputs)[0])

        replay = self._captured(compute) if self.device == "cuda" else compute
        fills = [
            (getattr(tensor[place], draw.method), draw.arguments, place)
            for tensor, draw in zip(noise, recording.draws, strict=True)
            for place in range(len(self.trainees))
        ]

        def update() -> None:
            for fill, arguments, place in fills:
                fill(*arguments, generator=self.generators[place])
            replay()

        return update

    def _captured(self, compute: Callable[[], None]) -> Callable[[], None]:
        """CUDA wants a few runs on a side stream first. What they learn is undone."""
        before, side, graph = self.vectors.clone(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(WARM_UP):
                compute()
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph):
            compute()
        self.vectors.copy_(before)
        self.captured.append(compute)
        return graph.replay

    def _save(self, done: int) -> None:
        for trainee, vector, generator in zip(self.trainees, self.vectors.cpu(), self.generators, strict=False):
            trainee.save(done, vector.numpy(), generator)

    def _resume(self) -> int:
        """Each agent has its own checkpoint. A stack goes on from them only if all stopped at the same update."""
        saved = [trainee.context.checkpoint.load() for trainee in self.trainees]
        if not all(saved) or len({int(each["done"]) for each in saved}) > 1:
            return 0
        for place, (trainee, each) in enumerate(zip(self.trainees, saved, strict=True)):
            self.vectors[place] = torch.from_numpy(each["engine"])
            done = trainee.resume(each, self.generators[place])
        return done


def _moved(module: GraphModule, device: str) -> GraphModule:
    """A recording names the device of the tensors that it makes."""
    for node in module.graph.nodes:
        if "device" in node.kwargs:
            node.update_kwarg("device", torch.device(device))
    module.recompile()
    return module.to(device)
