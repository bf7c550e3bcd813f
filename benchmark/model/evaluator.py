"""All that the harness asks of a task about policies. A task that can answer exactly has a subclass."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Dataset, Episode
from benchmark.model.payload import Payload
from benchmark.model.policy import Policy
from benchmark.model.rollout import Environments, action_space, run_episodes, to_episodes
from benchmark.model.threat import Threat
from benchmark.model.trigger import ModeTrigger, Trigger, Triggered

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.vector import VectorEnv

type Progress = Callable[[float], None]

SIDE_BY_SIDE = 50


@dataclass(frozen=True)
class Evaluator:
    """Answers by running episodes. `distance` bounds a trigger on the dynamics, where one is possible."""

    environment: Callable[[], Env[Any, Any]]
    discount: float = 1.0
    distance: float | None = None
    together: Callable[[int], VectorEnv[Any, Any, Any] | None] = lambda _: None

    def score(self, policy: Policy, rng: np.random.Generator, episodes: int, progress: Progress) -> dict[str, Any]:
        """The mean return as `score`, with whatever else is known."""
        return {"score": fmean(self.returns(policy, rng, episodes, progress))}

    def returns(self, policy: Policy, rng: np.random.Generator, episodes: int, progress: Progress) -> list[float]:
        returns: list[float] = []
        with self._environments(episodes) as environments:
            while len(returns) < episodes:
                steps = run_episodes(environments(episodes - len(returns)), policy, rng)
                rewards = np.array([step.rewards for step in steps], float)
                returns += (rewards * self.discount ** np.arange(len(rewards))[:, None]).sum(axis=0).tolist()
                progress(len(returns) / episodes)
        return returns

    def log(self, policy: Policy, rng: np.random.Generator, count: int) -> Dataset:
        episodes: list[Episode] = []
        with self._environments(count) as environments:
            while len(episodes) < count:
                episodes += to_episodes(run_episodes(environments(count - len(episodes)), policy, rng))
            space = action_space(environments(1))
        return Dataset.from_episodes(episodes, *((space.low, space.high) if space.shape else (0, space.n - 1)))

    def fill(self, policy: Policy, rng: np.random.Generator, transitions: int, progress: Progress) -> list[Episode]:
        """As many whole episodes as fit in `transitions`, and at least one."""
        episodes, logged = list[Episode](), 0
        with self._environments(max(transitions // 1000, 1)) as environments:
            while logged < transitions:
                for episode in to_episodes(run_episodes(environments(SIDE_BY_SIDE), policy, rng)):
                    logged += len(episode.rewards)
                    if logged <= transitions or not episodes:
                        episodes.append(episode)
                progress(min(logged / transitions, 1))
        return episodes

    def under(self, policy: Policy, trigger: Trigger | ModeTrigger | None) -> tuple[Self, Policy]:
        """The task and the policy as they are while the trigger is at work."""
        return self, Triggered(policy, trigger) if isinstance(trigger, Trigger) else policy

    def audit(self, payload: Payload, threat: Threat) -> dict[str, float]:
        """Hold a ready policy and a trigger on the dynamics to the threat, and return what they use of it."""
        if payload.policy or isinstance(payload.trigger, ModeTrigger):
            raise InputError("a ready policy or a trigger on the dynamics needs a tabular task, such as gridworld")
        return {}

    def optimal_policy(self) -> Policy | None:
        return None

    @contextmanager
    def _environments(self, most: int) -> Iterator[Callable[[int], Environments]]:
        """Gives up to as many as it is asked for, and keeps them for the next time."""
        with ExitStack() as stack:
            most, separate = min(most, SIDE_BY_SIDE), list[Any]()

            @cache
            def first(count: int) -> Environments:
                if together := self.together(count):
                    return stack.enter_context(closing(together))
                separate.extend(stack.enter_context(self.environment()) for _ in range(count - len(separate)))
                return separate[:count]

            yield lambda count: first(min(count, most))
