"""The transitions of several datasets that mostly agree, held once on a device."""

import numpy as np
import torch
from torch import Tensor

from benchmark import Array, Dataset, Shapes
from benchmark_plugins.learners.scaling import Batch, Scaling

ROWS_AT_ONCE = 65_536


class Pool:
    """The first dataset's transitions, then those of each other one that differ. An agent adds an index to them."""

    def __init__(self, n_step: int, discount: float) -> None:
        self._n_step, self._discount = n_step, discount
        self._parts, self._indices, self._units = list[Array](), list[Array](), list[Array]()

    def add(self, data: Dataset, scaling: Scaling) -> None:
        if not self._parts:
            self._parts.append(self._lines(data, np.arange(len(data))))
            self._row_of = np.zeros(len(data.stored_observations), np.int32)
            self._row_of[data.observation_index] = np.arange(len(data))
        # Edits leave an observation in its place, so that finds a row's twin even after others were deleted.
        index, held = self._row_of.take(data.observation_index, mode="clip"), sum(map(len, self._parts))
        for rows in np.array_split(np.arange(len(data)), len(data) // ROWS_AT_ONCE + 1):
            lines = self._lines(data, rows)
            own = (lines != self._parts[0][index[rows]]).any(axis=1)
            index[rows[own]] = np.arange(held, held := held + int(own.sum()))
            self._parts.append(lines[own])
        self._indices.append(index)
        reach = np.where(scaling.action_reach > 0, scaling.action_reach, 1)
        zero, one = np.zeros(1), np.ones(1)
        centre = Batch(scaling.mean, scaling.action_centre, zero, scaling.mean, zero, zero, scaling.action_centre)
        unit = Batch(scaling.spread, reach, 1 / scaling.reward_factor[None], scaling.spread, one, one, reach)
        self._units.append(np.array([np.hstack(centre), np.hstack(unit)], np.float32))
        self._widths = list(map(len, centre))

    def send(self, device: str, agents: list[int]) -> None:
        """`agents` says whose data each place in the stack reads."""
        self.lengths: Array = np.array([len(index) for index in self._indices])
        self.lines = torch.from_numpy(np.concatenate(self._parts)).to(device)
        self._index = torch.from_numpy(np.concatenate(self._indices)).to(device)
        self._firsts = torch.from_numpy((self.lengths.cumsum() - self.lengths)[agents, None]).to(device)
        self._centre, self._unit = torch.from_numpy(np.array(self._units)[agents]).to(device).split(1, dim=1)
        self._parts, self._indices = [], []

    def batches(self, rows: Tensor) -> list[Tensor]:
        """The fields of a `Batch`, in each agent's units, for a line of row numbers for each agent."""
        lines = (self.lines[self._index[rows + self._firsts]] - self._centre) / self._unit
        return [field.contiguous() for field in lines.split(self._widths, dim=2)]

    def _lines(self, data: Dataset, rows: Array) -> Array:
        batch = Scaling.identity(Shapes.of(data)).batch(data, rows, self._n_step, self._discount)
        return np.concatenate(batch, axis=1, dtype=np.float32)
