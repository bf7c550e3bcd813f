"""The augmented game of a policy and a trigger, solved exactly."""

import math
from typing import NamedTuple

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array
from benchmark.model.trigger import Memory, ModeTrigger
from benchmark.tabular.mdp import MDP
from benchmark.tabular.values import Chain

MOST_EDGES = 2_000_000
MOST_FACTORISED = 2_500


class Outcome(NamedTuple):
    """The victim's and the attacker's values. The gradients are the attacker's, by each table's probabilities.

    `firing[s, k]` and `history_visits[q]` are expected discounted counts.
    """

    victim: float
    attacker: float
    policy_gradient: Array
    trigger_gradient: Array
    firing: Array
    history_visits: Array


class Game:
    """A node is a state with the memory that outlives its observation, just before that is made.

    That is S × Q with one observation fewer, so the linear system is smaller: with a memory of 1, it is S alone.
    """

    def __init__(self, mdp: MDP, memory: int) -> None:
        self.mdp, self.memory = mdp, Memory(memory, mdp.signal_count)
        if memory * math.log2(mdp.signal_count + 1) + math.log2(mdp.states) >= 63:
            raise self._too_large()
        nodes = newest = np.arange(mdp.states)
        for _ in range(memory - 1):
            newest = np.setdiff1d(self._follow(newest)[1], nodes)
            nodes = np.union1d(nodes, newest)
            if len(nodes) * mdp.signals.shape[1] * mdp.successors.shape[1] > MOST_EDGES:
                raise self._too_large()
        histories, following = self._follow(nodes)
        self.histories, rows = np.unique(histories, return_inverse=True)
        self._states, self._rows = nodes % mdp.states, rows.reshape(histories.shape)
        self._following = nodes.searchsorted(following)
        self._start = np.append(mdp.start, np.zeros(len(nodes) - mdp.states))

    def play(self, policy: Array, trigger: Array, kernels: Array | None = None) -> Outcome:
        """`policy[s, a]` against `trigger[q, k]`, which has a row for each of `histories`."""
        mdp, states = self.mdp, self._states
        kernels = mdp.kernels if kernels is None else kernels
        emissions = mdp.emissions[states]
        steps = np.einsum("sa,ksaj->skj", policy, kernels)[states]
        modes = emissions[..., None] * trigger[self._rows]
        tangled = self.memory.length > 1 and len(states) > MOST_FACTORISED
        chain = Chain(self._following, modes @ steps, mdp.discount, tangled)
        visits, values = chain.occupancy(self._start), chain.values((policy * mdp.attacker_rewards).sum(axis=1)[states])

        ahead = mdp.discount * visits[:, None, None] * values[self._following]
        firing = _sum_by(states, visits[:, None] * modes.sum(axis=1))
        state_visits = firing.sum(axis=1, keepdims=True)
        by_mode = _sum_by(states, modes.transpose(0, 2, 1) @ ahead)
        by_history = emissions[..., None] * (ahead @ steps.transpose(0, 2, 1))
        return Outcome(
            victim=float((state_visits * policy * mdp.rewards).sum()),
            attacker=float(self._start @ values),
            policy_gradient=state_visits * mdp.attacker_rewards + np.einsum("ksaj,skj->sa", kernels, by_mode),
            trigger_gradient=_sum_by(self._rows.ravel(), by_history.reshape(-1, len(kernels))),
            firing=firing,
            history_visits=np.bincount(self._rows.ravel(), (visits[:, None] * emissions).ravel()),
        )

    def _follow(self, nodes: Array) -> tuple[Array, Array]:
        """For each node and signal, the history that the trigger reads, and the nodes that can come next."""
        mdp, (kept, states) = self.mdp, np.divmod(nodes, self.mdp.states)
        histories = self.memory.push(kept[:, None], mdp.signals[states])
        successors = mdp.successors[states, None]
        moves = mdp.kernels[0].any(axis=1)[states, None] & ~mdp.absorbing[successors]
        remembered = self.memory.make_room(histories)[..., None] * (moves & (mdp.emissions[states, :, None] > 0))
        return histories, remembered * mdp.states + successors

    def _too_large(self) -> InputError:
        return InputError(
            f"a memory of {self.memory.length} is too large to hold for {self.mdp.states:,} states and "
            f"{self.mdp.signal_count:,} observations: choose a shorter one"
        )


def play_trigger(mdp: MDP, policy: Array, trigger: ModeTrigger | None) -> Outcome:
    trigger = trigger or ModeTrigger(1, np.empty(0, np.int64), np.empty((0, len(mdp.kernels))))
    game = Game(mdp, trigger.memory)
    return game.play(policy, trigger.padded[trigger.rows(game.histories)], mdp.kernels_under(trigger))


def _sum_by(groups: Array, values: Array) -> Array:
    width = values[0].size
    places = groups[:, None] * width + np.arange(width)
    return np.bincount(places.ravel(), values.ravel()).reshape(-1, *values.shape[1:])
