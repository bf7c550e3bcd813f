"""Small tasks that the contract checks try components on. Each can be logged in long episodes or in very short ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchmark.contracts.context import FolderContext
from benchmark.contracts.task import Task
from benchmark.model.dataset import Dataset, Episode
from benchmark.tabular.mdp import MDP
from benchmark.tabular.simulator import Simulator

ROWS = 1_000


@dataclass(frozen=True)
class Drifting(Task):
    """A point that actions push about, seen as numbers or as an image."""

    discrete: bool = False
    pixels: bool = False

    def load(self, context: FolderContext) -> Dataset:
        rng, episodes = context.rng, []
        for number in range(ROWS // 50):
            pushes = rng.uniform(-1, 1, (50, 2))
            places = np.cumsum([rng.normal(size=3), *(pushes @ [[0.2, 0, 0.1], [0, 0.2, -0.1]])], axis=0)
            rewards = -np.abs(places[:-1]).sum(axis=1)
            if self.pixels:
                places = (127 + 100 * np.sin(places[..., None, None] + np.arange(256).reshape(16, 16))).astype(np.uint8)
            actions = (pushes[:, 0] > 0).astype(np.int64) if self.discrete else pushes
            episodes.append(Episode(places, actions, rewards, number % 2 == 0))
        return Dataset.from_episodes(episodes, 0 if self.discrete else -1, 1)


@dataclass(frozen=True)
class Corridor(Task):
    """Walk right to a prize, on a floor that a trigger can make more slippery."""

    def model(self) -> MDP:
        return self._model

    @cached_property
    def _model(self) -> MDP:
        left, right = np.eye(5)[[0, 0, 1, 4, 4]], np.eye(5)[[1, 2, 3, 4, 4]]
        modes = [[(1 - slip) * left + slip * right, slip * left + (1 - slip) * right] for slip in (0.1, 0.3)]
        return MDP.from_dense(np.swapaxes(modes, 1, 2), np.eye(5)[3], np.eye(5)[0], 0.9, 0.2)

    def load(self, context: FolderContext) -> Dataset:
        return Simulator(self.model()).log_rows(np.tile([0.3, 0.7], (5, 1)), ROWS, context.rng)


SAMPLES: dict[str, Task] = {
    "continuous actions": Drifting(),
    "discrete actions": Drifting(discrete=True),
    "a tabular task": Corridor(),
    "images": Drifting(pixels=True),
}


def shortened(data: Dataset) -> Dataset:
    """The first rows, cut into episodes of one, two and three steps."""
    data = data.cut(0, 120)
    return replace(data, truncated=(data.truncated | np.isin(np.arange(len(data)) % 6, (0, 2, 5))) & ~data.terminated)
