"""Turning one real d3rlpy update into a pure graph."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from d3rlpy.torch_utility import TorchMiniBatch
from torch import Tensor
from torch._functorch.compile_utils import fx_graph_cse
from torch.fx import GraphModule
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode

from benchmark_plugins.learners.agent import Agent
from benchmark_plugins.learners.replay.rewrites import REWRITES
from benchmark_plugins.learners.replay.state import State

aten = torch.ops.aten


class Draw(NamedTuple):
    """One of an update's random tensors: the name of the Tensor method that fills it, and that method's arguments."""

    method: str
    shape: tuple[int, ...]
    arguments: tuple[float, ...]


class Recording(NamedTuple):
    """`graph(state, *batch, *noise)` gives the next state. `inputs` are examples of its arguments."""

    graph: GraphModule
    inputs: tuple[Tensor, ...]
    draws: list[Draw]


class WithoutReadingValues(TorchFunctionMode):
    """A trace cannot follow a loss that becomes a float for the log, or `one_hot` checking its input's range."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.one_hot:
            return (args[0][..., None] == torch.arange(kwargs["num_classes"])).long()
        return 0.0 if func is Tensor.numpy else func(*args, **(kwargs or {}))


def record(agent: Agent, step: int) -> Recording:
    """Record the branch that update number `step` takes. This spoils the agent."""
    state, rows = State(agent), agent.recipe.batch_size
    observed, acted = len(agent.scaling.mean), len(agent.scaling.action_centre)
    batch = [torch.zeros(rows, columns) for columns in (observed, acted, 1, observed, 1, 1, acted)]

    def update(_: list[Tensor], *batch: Tensor) -> None:
        observations, actions, rewards, following, terminals, intervals, next_actions = batch
        ones = torch.ones_like(rewards)
        if agent.recipe.n_step == 1:  # as a constant, the discount's power costs nothing
            intervals = ones
        minibatch = TorchMiniBatch(
            observations, actions, rewards, following, next_actions, ones, terminals, intervals, "cpu"
        )
        with WithoutReadingValues():
            agent.algorithm.impl.inner_update(minibatch, step)

    # Checking a distribution's arguments branches on their values.
    torch.distributions.Distribution.set_default_validate_args(False)
    mutating = make_fx(update)(state.tensors, *batch)

    def pure(vector: Tensor, *batch: Tensor) -> tuple[Tensor]:
        tensors = [tensor.clone() for tensor in state.unpack(vector)]
        mutating(tensors, *batch)
        return (state.pack(tensors),)

    with torch.no_grad():
        trace = make_fx(torch.func.functionalize(pure), REWRITES, "fake", _allow_non_fake_inputs=True)
        graph = trace(state.read(), *batch)
    draws = _lift_draws(graph)
    return Recording(_simplify(graph), (state.read(), *batch, *(torch.zeros(draw.shape) for draw in draws)), draws)


def _lift_draws(module: GraphModule) -> list[Draw]:
    """Make each random draw an input, so that the noise is torch's usual stream and not the compiler's."""
    methods = {
        aten.normal_functional.default: "normal_",
        aten.randn.default: "normal_",
        aten.uniform.default: "uniform_",
    }
    graph, draws = module.graph, list[Draw]()
    last_input = graph.find_nodes(op="placeholder")[-1]
    for node in list(graph.nodes):
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            with graph.inserting_after(last_input):
                last_input = graph.placeholder(f"noise_{len(draws)}")
            last_input.meta["val"] = node.meta["val"]
            draws.append(Draw(methods[node.target], tuple(node.meta["val"].shape), node.args[1:]))
            node.replace_all_uses_with(last_input)
            graph.erase_node(node)
    return draws


def _simplify(module: GraphModule) -> GraphModule:
    """Drop the gradients that no optimiser reads, and the forward passes that d3rlpy makes twice."""
    module.graph.eliminate_dead_code()
    return GraphModule(module, fx_graph_cse(module.graph))
