"""An MDP as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from benchmark.model.policy import choose, thresholds
from benchmark.model.trigger import Memory, ModeTrigger
from benchmark.tabular.mdp import MDP
from benchmark.tabular.simulator import Simulator


class TabularEnv(gymnasium.Env[Any, Any]):
    """Observations are the states' numbers. A trigger, if there is one, picks each step's mode."""

    def __init__(self, mdp: MDP, trigger: ModeTrigger | None = None) -> None:
        self.observation_space, self.action_space = Discrete(mdp.states), Discrete(mdp.actions)
        self._simulator, self._trigger = Simulator(mdp, trigger), trigger

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._history, self._time = self._simulator.reset(1, self.np_random), np.zeros(1, np.int64), 0
        return self._state.item(), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        simulator, rng, mode, actions = self._simulator, self.np_random, np.zeros(1, np.int64), np.array([action])
        if trigger := self._trigger:
            memory = Memory(trigger.memory, simulator.signal_count)
            self._history = memory.push(self._history, simulator.observe(self._state, rng))
            mode = choose(thresholds(trigger.padded[trigger.rows(self._history)]), rng)
        reward, _ = simulator.pay(self._state, actions)
        self._state, self._time = simulator.step(self._state, actions, mode, rng), self._time + 1
        ended = simulator.ended(self._state).item()
        return self._state.item(), reward.item(), ended, not ended and self._time >= simulator.horizon, {}
