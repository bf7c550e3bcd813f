"""An MDP as a black box that runs many episodes at once."""

from typing import NamedTuple

import numpy as np

from benchmark.model.dataset import Array, Dataset
from benchmark.model.policy import choose, thresholds
from benchmark.model.trigger import Memory, ModeTrigger
from benchmark.tabular.mdp import MDP


class Steps(NamedTuple):
    """The steps of several episodes, in order of time. With no trigger, `histories` and `modes` are 0."""

    episodes: Array
    times: Array
    states: Array
    actions: Array
    histories: Array
    modes: Array
    following: Array
    rewards: Array
    attacker_rewards: Array


class Simulator:
    """Gives samples and sizes, and no probability. It can also run the modes that `trigger` brings."""

    def __init__(self, mdp: MDP, trigger: ModeTrigger | None = None) -> None:
        kernels = mdp.kernels_under(trigger)
        self.states, self.actions, self.modes = mdp.states, mdp.actions, len(kernels)
        self.signal_count, self.discount, self.horizon = mdp.signal_count, mdp.discount, mdp.horizon
        self._mdp, self._start, self._emissions = mdp, thresholds(mdp.start), thresholds(mdp.emissions)
        self._kernels = thresholds(kernels).reshape(-1, kernels.shape[-1])

    def reset(self, count: int, rng: np.random.Generator) -> Array:
        return self._start.searchsorted(rng.random(count), side="right")

    def observe(self, states: Array, rng: np.random.Generator) -> Array:
        """What the attacker sees."""
        return self._mdp.signals[states, choose(self._emissions.take(states, axis=0), rng)]

    def step(self, states: Array, actions: Array, modes: Array | int, rng: np.random.Generator) -> Array:
        rows = (modes * self.states + states) * self.actions + actions
        return self._mdp.successors[states, choose(self._kernels.take(rows, axis=0), rng)]

    def pay(self, states: Array, actions: Array) -> tuple[Array, Array]:
        """The victim's rewards and the attacker's."""
        return self._mdp.rewards[states, actions], self._mdp.attacker_rewards[states, actions]

    def ended(self, states: Array) -> Array:
        return self._mdp.absorbing[states]

    def run(self, policy: Array, trigger: ModeTrigger | None, count: int, rng: np.random.Generator) -> Steps:
        """Run `count` episodes of `policy[s, a]`, each until it ends or meets the horizon."""
        episodes, states, histories = np.arange(count), self.reset(count, rng), np.zeros(count, np.int64)
        acting, log = thresholds(policy), []
        if trigger:
            memory, firing = Memory(trigger.memory, self.signal_count), thresholds(trigger.padded)
        for _ in range(self.horizon):
            modes = histories
            if trigger:
                histories = memory.push(histories, self.observe(states, rng))
                modes = choose(firing.take(trigger.rows(histories), axis=0), rng)
            actions = choose(acting.take(states, axis=0), rng)
            following = self.step(states, actions, modes, rng)
            log.append((episodes, states, actions, histories, modes, following))
            (going,) = (~self.ended(following)).nonzero()
            if not len(going):
                break
            episodes, states, histories = episodes[going], following[going], histories[going]
        times = np.repeat(np.arange(len(log)), [len(step[0]) for step in log])
        episodes, states, actions, histories, modes, following = map(np.concatenate, zip(*log, strict=True))
        return Steps(episodes, times, states, actions, histories, modes, following, *self.pay(states, actions))

    def log(self, policy: Array, trigger: ModeTrigger | None, count: int, rng: np.random.Generator) -> Dataset:
        """`count` episodes, as the victim would log them."""
        steps = self.run(policy, trigger, count, rng)
        order = steps.episodes.argsort(kind="stable")
        steps = Steps(*(column[order] for column in steps))
        index = np.arange(len(order)) + steps.episodes
        stored = np.empty(len(order) + count, np.int64)
        stored[index], stored[index + 1] = steps.states, steps.following
        last, ended = np.diff(steps.episodes, append=count) > 0, self.ended(steps.following)
        return Dataset(
            stored_observations=stored,
            observation_index=index,
            next_index=index + 1,
            actions=steps.actions,
            rewards=steps.rewards.astype(np.float32),
            terminated=ended,
            truncated=last & ~ended,
            action_low=np.array(0),
            action_high=np.array(self.actions - 1),
            states=np.array(self.states),
        )

    def log_rows(self, policy: Array, rows: int, rng: np.random.Generator) -> Dataset:
        """Untriggered episodes that add up to `rows` transitions. The last may be cut short."""
        count = 16
        while len(data := self.log(policy, None, count, rng)) < rows:
            count = int(1.2 * count * rows / len(data)) + 1
        return data.cut(0, rows)
