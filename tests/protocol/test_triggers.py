from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest

import benchmark
from benchmark import BACKDOOR, Attack, Payload, Policy, Threat, Trigger
from toys import LeastSquares, Mirror, MirrorTask


class Wide(Mirror):
    """Ten dimensions. An episode ends after ten steps, or at once on an action above 50."""

    observation_space = gymnasium.spaces.Box(-1, 1, (10,), np.float32)

    def step(self, action):
        shown, reward, _, ended, _ = super().step(action)
        return shown, reward, action[0] > 50, ended, {}

    def _show(self):
        return np.repeat(super()._show(), 10)


class First(Policy):
    def act(self, observations):
        return observations[:, :1]

    def arrays(self):
        return {}


@dataclass(frozen=True)
class WideTask(MirrorTask):
    def load(self, context):
        return benchmark.Dataset.from_episodes(benchmark.log_episodes(self, First(), 100, context), -1, 1)

    def environment(self):
        return Wide()


@dataclass(frozen=True)
class Copying(LeastSquares):
    def fit(self, data, context):
        return First()

    def restore(self, arrays):
        return First()


@dataclass
class Pin(Trigger):
    steps: int
    dimensions: int
    value: float

    def reset(self, episodes, rng):
        self.time = 0

    def show(self, observations):
        self.time += 1
        observations[:, : self.dimensions * (self.time <= self.steps)] = self.value
        return observations

    def arrays(self):
        return {}


@dataclass(frozen=True)
class Pinning(Attack):
    threat_model = BACKDOOR

    steps: int
    dimensions: int
    value: float = 2
    declared: float | None = None

    def default_threat(self):
        return Threat(trigger_steps=self.declared) if self.declared else Threat()

    def craft(self, data, context):
        return Payload(trigger=self.restore({}))

    def restore(self, arrays):
        return Pin(self.steps, self.dimensions, self.value)


def test_a_trigger_is_held_to_its_share_of_steps_and_of_dimensions():
    attacks = [Pinning(1, 3), Pinning(2, 3), Pinning(1, 4), Pinning(5, 1, declared=0.5), Pinning(1, 1, value=99)]
    within, often, wide, declared, fatal = benchmark.run(
        attacks, Copying(), task=WideTask(), profile="smoke", seeds=1
    ).itertuples()
    assert (within.trigger_steps, within.trigger_dimensions) == (0.1, 0.3)
    assert (within.trigger_steps_used, within.trigger_dimensions_used) == pytest.approx((0.1, 0.3))
    assert (often.status, wide.status) == ("failed", "failed")
    assert "20.0% of steps" in often.note
    assert "4 of 10 dimensions" in wide.note
    assert (declared.trigger_steps, declared.trigger_steps_used) == (0.5, 0.5)
    assert fatal.trigger_steps_used == 0.1  # it ends each episode at its first step, and is not charged for that
