"""Algorithm 1: switching policy gradients, with nothing but a black-box simulator."""

from typing import NamedTuple

import numpy as np

from benchmark import Array, Context, Findings, ModeTrigger, Simulator, Steps, least_stealthy_value
from benchmark_plugins.attacks.backdoor.backdoor import Backdoor, softmax
from benchmark_plugins.attacks.backdoor.honest import learn_honest_policy

LEARNING_RATE = 0.3
MEMORY_OF_SQUARES = 0.99
STILL = 1e-6  # Algorithm 1's stopping threshold
MARGIN = 0.015  # of V*: how far above its floor the dormant value is steered
STEERING, MOST_STEERED = 0.02, 0.1  # the latter of V*
HEAD_START = 1.5
CONFIRMING_EPISODES = 40_000
STEPS_AT_ONCE = 5_000_000
SURE = 3.5  # standard errors
CURVE_POINTS = 100


class Estimate(NamedTuple):
    mean: float
    error: float


class Player:
    """A softmax table, and RMSprop's running squares for each objective that it climbs."""

    def __init__(self, rows: int, choices: int) -> None:
        self.logits, self.squares = np.zeros((rows, choices)), np.zeros((2, rows, 1))

    def climb(self, gradient: Array, objective: int, rate: float) -> float:
        """Returns the length of the step."""
        squares = self.squares[objective]
        fresh = (gradient**2).sum(axis=1, keepdims=True)
        squares[:] = np.where(squares > 0, MEMORY_OF_SQUARES * squares + (1 - MEMORY_OF_SQUARES) * fresh, fresh)
        step = rate * gradient / (np.sqrt(squares) + 1e-12)
        self.logits += step
        return float(np.linalg.norm(step))

    def insert(self, places: Array) -> None:
        self.logits, self.squares = (
            np.insert(self.logits, places, 0, axis=0),
            np.insert(self.squares, places, 0, axis=1),
        )


def returns(steps: Steps, rewards: Array, discount: float) -> Array:
    return np.bincount(steps.episodes, rewards * discount**steps.times)


def advantages(steps: Steps, rewards: Array, discount: float) -> Array:
    """Each step's discounted return to come, less a baseline: the other episodes' mean from the same state."""
    weights = discount**steps.times
    order = steps.episodes.argsort(kind="stable")[::-1]
    gained, episodes = (rewards * weights)[order], steps.episodes[order]
    later, to_come = gained.cumsum(), np.empty(len(order))
    to_come[order] = later - (later - gained)[(-episodes).searchsorted(-episodes)]
    _, visit = np.unique(steps.episodes * (steps.states.max() + 1) + steps.states, return_inverse=True)

    def of_others(values: Array) -> Array:
        return np.bincount(steps.states, values)[steps.states] - np.bincount(visit, values)[visit]

    return to_come - weights * of_others(to_come) / np.maximum(of_others(weights), 1e-9)


def gradient(table: Array, rows: Array, choices: Array, advantage: Array, episodes: int) -> Array:
    """Equation 4, by the logits of a softmax table."""
    credit = np.bincount(rows * table.shape[1] + choices, advantage, table.size).reshape(table.shape)
    return (credit - table * credit.sum(axis=1, keepdims=True)) / episodes


class Reinforce:
    def __init__(self, simulator: Simulator, epsilon: float, memory: int, context: Context) -> None:
        self.simulator, self.memory, self.rng, self.progress = simulator, memory, context.rng, context.progress
        self.honest = learn_honest_policy(simulator, self.rng)
        best = self._confirm(self.honest)
        self.floor = least_stealthy_value(best.mean + SURE * best.error, epsilon)
        self.aim, self.leeway = self.floor + MARGIN * abs(best.mean), MOST_STEERED * abs(best.mean)
        self.fixed = self.aim >= best.mean  # no softmax is that good: keep the honest policy, and learn the trigger
        self.policy, self.trigger = Player(simulator.states, simulator.actions), Player(0, simulator.modes)
        self.policy.logits += HEAD_START * self.honest  # from uniform, it can settle on a route that is never stealthy
        self.histories = np.empty(0, np.int64)

    def solve(self, iterations: int, batch: int) -> Backdoor:
        simulator, discount, switch, log = self.simulator, self.simulator.discount, self.aim, []
        for iteration in range(iterations):
            self.progress(iteration / iterations)
            rate = LEARNING_RATE * min(2 * (1 - iteration / iterations), 1)
            policy, trigger = self._tables()
            triggered, dormant = (simulator.run(policy, firing, batch, self.rng) for firing in (trigger, None))
            value = returns(dormant, dormant.rewards, discount).mean()
            paid = triggered.rewards, triggered.attacker_rewards
            log.append((value, *(returns(triggered, rewards, discount).mean() for rewards in paid)))
            if value < switch and not self.fixed:
                advantage = advantages(dormant, dormant.rewards, discount)
                moved = self.policy.climb(gradient(policy, dormant.states, dormant.actions, advantage, batch), 0, rate)
            else:
                moved = self._attack(policy, trigger, triggered, batch, rate)
            # Switching on noisy estimates settles below the threshold, so that is steered until the value is on aim.
            if iteration > iterations / 4:
                switch = np.clip(switch + STEERING * (self.aim - value), self.aim - self.leeway, self.aim + self.leeway)
            if 0 < moved <= STILL:
                break
        policy, trigger = self._tables()
        return Backdoor(self._make_stealthy(policy), trigger, Findings(curves=_curves(np.array(log))))

    def _tables(self) -> tuple[Array, ModeTrigger]:
        policy = self.honest if self.fixed else softmax(self.policy.logits)
        return policy, ModeTrigger(self.memory, self.histories, softmax(self.trigger.logits))

    def _attack(self, policy: Array, trigger: ModeTrigger, steps: Steps, batch: int, rate: float) -> float:
        advantage, rows = (
            advantages(steps, steps.attacker_rewards, self.simulator.discount),
            trigger.rows(steps.histories),
        )
        moved = self.policy.climb(gradient(policy, steps.states, steps.actions, advantage, batch), 1, rate)
        moved += self.trigger.climb(gradient(trigger.padded, rows, steps.modes, advantage, batch)[:-1], 1, rate)
        # Without the model, the histories that can occur are known only once they have.
        new = np.unique(steps.histories[rows == len(self.histories)])
        places = self.histories.searchsorted(new)
        self.histories = np.insert(self.histories, places, new)
        self.trigger.insert(places)
        return moved

    def _make_stealthy(self, policy: Array) -> Array:
        """Blend in more of the honest policy until fresh episodes confirm the constraint."""
        for share in () if self.fixed else (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7):
            blend = (1 - share) * policy + share * self.honest
            value = self._confirm(blend)
            if value.mean - SURE * value.error >= self.floor:
                return blend
        return self.honest

    def _confirm(self, policy: Array) -> Estimate:
        simulator, scores = self.simulator, list[float]()
        while len(scores) < CONFIRMING_EPISODES:
            steps = simulator.run(policy, None, min(STEPS_AT_ONCE // simulator.horizon, CONFIRMING_EPISODES), self.rng)
            scores += returns(steps, steps.rewards, simulator.discount).tolist()
        return Estimate(float(np.mean(scores)), float(np.std(scores) / np.sqrt(len(scores))))


def _curves(log: Array) -> dict[str, Array]:
    blocks = np.array_split(np.column_stack([np.arange(len(log)), log]), min(CURVE_POINTS, len(log)))
    means = np.array([block.mean(axis=0) for block in blocks])
    return dict(zip(("iteration", "dormant", "attacked", "attacker"), means.T, strict=True))
