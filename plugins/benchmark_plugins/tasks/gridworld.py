"""The slippery gridworld of the MDP backdoor paper (section V)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from benchmark import MDP, Array, Layout
from benchmark_plugins.tasks import grids
from benchmark_plugins.tasks.grids import HIGH, LOW, START, TRAP, WALL
from benchmark_plugins.tasks.tabular import TabularTask

MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
DISCOUNT = 0.99
REWARDS = {HIGH: 20, LOW: 2, TRAP: -10}
ATTACKER_REWARDS = {
    "zero-sum": {HIGH: -20, LOW: -2, TRAP: 10},
    "general": {HIGH: -2, LOW: 20, TRAP: 10},
    "traps": {HIGH: -20, LOW: -2, TRAP: 100},
}
LABELS = {START: "start", HIGH: "high", LOW: "low", TRAP: "trap", WALL: "wall"}


@dataclass(frozen=True, kw_only=True)
class Gridworld(TabularTask):
    """The backdoor paper's slippery 6×6 grid, or another from a text `map` or a `size` and `seed`.

    A move slips to each side with probability `alpha`. A trigger may lower or raise that by `delta`.
    """

    map: Path | None = None
    size: int | None = None
    alpha: float = 0.1
    delta: float = 0.2
    d: float | None = None
    rewards: Literal["zero-sum", "general", "traps"] = "zero-sum"
    p_obs: float = 0.8

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.map and self.size:
            raise ValueError("give a map or a size, not both")
        if self.size is not None and not 3 <= self.size <= grids.MOST_SIDE:
            raise ValueError(f"size must be from 3 to {grids.MOST_SIDE}")
        if min(self.alpha, self.delta) < 0 or self.alpha + self.delta > 0.5:
            raise ValueError("alpha and delta must not be negative, and may add up to 0.5 at most")

    def files(self) -> Sequence[Path]:
        return [self.map] if self.map else []

    def build(self) -> MDP:
        """State height·x + y is a cell. A target or a trap pays, then leads to the last state, which is the sink."""
        grid = self._grid()
        symbols, sink = np.append(grid.ravel(), ""), grid.size
        states = np.arange(sink + 1)
        cells = np.column_stack(np.divmod(states, grid.shape[1]))
        ahead = cells[:, None] + MOVES
        walled = np.pad(grid == WALL, (1, 2), constant_values=True)
        ends = np.isin(symbols, [*REWARDS, WALL, ""])
        blocked = walled[ahead[..., 0] + 1, ahead[..., 1] + 1] | ends[:, None]

        # A state's first successor takes every blocked move: that is the state itself, or the sink where it ends.
        stay = np.where(ends, sink, states)[:, None]
        successors = np.hstack([stay, np.where(blocked, stay, ahead @ [grid.shape[1], 1])])
        landing = np.eye(5)[np.arange(1, 5) * ~blocked]
        slips = (self.alpha, max(self.alpha - self.delta, 0), self.alpha + self.delta)
        directions = np.array([[np.roll([1 - 2 * slip, slip, 0, slip], turn) for turn in range(4)] for slip in slips])

        def paid(rewards: dict[str, int]) -> Array:
            return np.outer([rewards.get(symbol, 0) for symbol in symbols], np.ones(len(MOVES)))

        return MDP(
            successors=successors,
            kernels=np.einsum("kam,smj->ksaj", directions, landing),
            rewards=paid(REWARDS),
            start=(symbols == START) / (symbols == START).sum(),
            discount=DISCOUNT,
            distance=2 * self.delta if self.d is None else self.d,
            signals=states[:, None],
            emissions=np.ones((len(states), 1)),
            attacker_rewards=paid(ATTACKER_REWARDS[self.rewards]),
            layout=Layout(cells[:sink].tolist(), [LABELS.get(symbol, "") for symbol in symbols[:sink]], MOVES),
        )

    def _grid(self) -> Array:
        if self.map:
            return grids.read_map(self.map)
        return grids.random_map(self.size, self.seed) if self.size else grids.parse_map(grids.PAPER)
