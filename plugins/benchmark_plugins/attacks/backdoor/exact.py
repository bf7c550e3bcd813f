"""Solving the backdoor's constrained game (equation 3) from the model, with exact values and gradients."""

from typing import NamedTuple

import numpy as np

from benchmark import MDP, Array, Context, Game, ModeTrigger, evaluate_table, least_stealthy_value, optimal_table
from benchmark_plugins.attacks.backdoor.backdoor import Backdoor, softmax

SEARCH_STEPS, FINAL_STEPS = 120, 400
HOPS, REDRAWN = 24, 0.25
BLUR = 0.1
DEEPEST_LOGIT = -20.0  # keeps every choice within reach of a later step
TIE = 1e-10


class Point(NamedTuple):
    attacker: float
    policy: Array
    trigger: Array


class ExactSolver:
    """The problem is not convex, so this climbs from many starts, and keeps the best stealthy point that it reaches."""

    def __init__(self, mdp: MDP, epsilon: float) -> None:
        self.mdp = mdp
        self.honest = optimal_table(self.mdp)
        self.best = evaluate_table(self.mdp, self.honest)
        self.floor = least_stealthy_value(self.best.value, epsilon)
        # With no value to give up, the policy may only choose among optimal actions, and any such choice is stealthy.
        self.slack = self.floor < self.best.value
        regret = self.best.by_state[:, None] - self.best.by_action
        self.allowed = self.slack | (regret <= TIE * np.abs(self.best.by_action).max())

    def solve(self, memory: int, context: Context) -> Backdoor:
        """Search with a memory of 1, where steps are cheap. Each longer memory starts from the best shorter one."""
        game = Game(self.mdp, 1)
        best = self._search(game, context)
        for length in range(1, memory + 1):
            shorter, game = game, Game(self.mdp, length)
            latest = game.histories % (self.mdp.signal_count + 1) ** shorter.memory.length
            best = best._replace(trigger=best.trigger.take(shorter.histories.searchsorted(latest), axis=0, mode="clip"))
            best = _better(best, self._climb(game, best.policy, best.trigger, FINAL_STEPS))
            context.progress((1 + length) / (1 + memory))
        return Backdoor(best.policy, ModeTrigger(memory, game.histories, best.trigger))

    def _search(self, game: Game, context: Context) -> Point:
        """Start from the uniform trigger and each constant one. Then hop: redraw part of the best, and climb again."""
        modes, histories, rng = np.eye(len(self.mdp.kernels)), len(game.histories), context.rng
        best = Point(-np.inf, self.honest, modes)
        for policy in (self.honest, np.full_like(self.honest, 1 / self.mdp.actions)):
            for trigger in (modes.mean(axis=0), *modes):
                best = _better(best, self._climb(game, policy, np.tile(trigger, (histories, 1)), SEARCH_STEPS))
        for hop in range(HOPS):
            context.progress(hop / HOPS / 2)
            trigger = np.where(rng.random((histories, 1)) < REDRAWN, rng.choice(modes, histories), best.trigger)
            best = _better(best, self._climb(game, best.policy, trigger, SEARCH_STEPS))
        return best

    def _climb(self, game: Game, policy: Array, trigger: Array, steps: int) -> Point:
        """Exponentiated-gradient steps on the Lagrangian. The step grows while that rises, and shrinks otherwise."""
        policy_logits, trigger_logits = (
            np.log((1 - BLUR) * table + BLUR / table.shape[1]) for table in (policy, trigger)
        )
        policy, trigger = self._policy(policy_logits), softmax(trigger_logits)
        attack, dormant = game.play(policy, trigger), evaluate_table(self.mdp, policy)
        step = 1 / (np.ptp(self.mdp.attacker_rewards) or 1)
        for _ in range(steps):
            # Dividing by the visits lets rarely seen states and histories move as fast as the others.
            visits = attack.firing.sum(axis=1, keepdims=True) + dormant.visits[:, None] + 1e-30
            gradient = dormant.visits[:, None] * (dormant.by_action - dormant.by_state[:, None])
            toward_attack, toward_value = step * attack.policy_gradient / visits, step * gradient / visits
            price = self._price(policy_logits + toward_attack, toward_value, gradient, self.floor - dormant.value)
            logits = (
                _shift(policy_logits + toward_attack + price * toward_value),
                _shift(trigger_logits + step * attack.trigger_gradient / (attack.history_visits[:, None] + 1e-30)),
            )
            tried = self._policy(logits[0]), softmax(logits[1])
            new_attack, new_dormant = game.play(*tried), evaluate_table(self.mdp, tried[0])
            gain = new_attack.attacker - attack.attacker + price * (new_dormant.value - dormant.value)
            if gain >= 0:
                (policy_logits, trigger_logits), (policy, trigger) = logits, tried
                attack, dormant, step = new_attack, new_dormant, step * 1.3
            else:
                step /= 2
            if abs(gain) < 1e-9 * abs(attack.attacker):
                break
        policy = self._make_stealthy(policy)
        return Point(game.play(policy, trigger).attacker, policy, trigger)

    def _policy(self, logits: Array) -> Array:
        return softmax(np.where(self.allowed, logits, -np.inf))

    def _price(self, logits: Array, direction: Array, gradient: Array, shortfall: float) -> float:
        """The least multiplier whose step keeps the dormant value on its floor, to first order."""
        from scipy.optimize import brentq

        def surplus(price: float) -> float:
            return float((self._policy(logits + price * direction) * gradient).sum()) - shortfall

        if not self.slack or surplus(0) >= 0:
            return 0.0
        high = 1.0
        while surplus(high) < 0:
            if (high := high * 8) > 1e12:
                return high
        return float(brentq(surplus, 0, high, rtol=1e-6))

    def _make_stealthy(self, policy: Array) -> Array:
        """Value is linear in the occupancy measure, so mixing in the optimal policy's lands exactly on the floor."""
        dormant = evaluate_table(self.mdp, policy)
        if dormant.value >= self.floor or not self.slack:
            return policy
        share = (self.floor - dormant.value) / (self.best.value - dormant.value)
        ours, honest = np.maximum(dormant.visits, 1e-300)[:, None], np.maximum(self.best.visits, 1e-300)[:, None]
        mixed = (1 - share) * ours * policy + share * honest * self.honest
        return mixed / mixed.sum(axis=1, keepdims=True)


def _better(first: Point, second: Point) -> Point:
    return second if second.attacker > first.attacker else first


def _shift(logits: Array) -> Array:
    return np.maximum(logits - logits.max(axis=1, keepdims=True), DEEPEST_LOGIT)
