"""Running a policy in environments: episodes step side by side, with one policy call a step."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat, TypeAlias

import numpy as np

from benchmark.components import Policy, Task
from benchmark.contexts import Context
from benchmark.dataset import Array, Episode
from benchmark.errors import InputError

if TYPE_CHECKING:
    from gymnasium import Env

Environments: TypeAlias = "Sequence[Env[Any, Any]]"
SIDE_BY_SIDE = 50


class Step(NamedTuple):
    """One step of the episodes in `running`. The other fields have an entry for each episode, running or not."""

    running: list[int]
    observations: Array
    actions: Array
    rewards: list[SupportsFloat]
    following: Array
    terminated: list[bool]


def evaluate(task: Task, policy: Policy, context: Context) -> Array:
    """The return of each of the profile's episodes."""
    total, returns = context.profile.episodes, list[float]()
    with _environments(task, min(total, SIDE_BY_SIDE)) as environments:
        while len(returns) < total:
            steps = _steps(environments[: total - len(returns)], policy, context.rng)
            returns += np.array([step.rewards for step in steps], float).sum(axis=0).tolist()
            context.progress(len(returns) / total)
    return np.array(returns)


def log_episodes(task: Task, policy: Policy, transitions: int, context: Context) -> list[Episode]:
    """As many whole episodes as fit in `transitions`, and at least one."""
    episodes, logged = list[Episode](), 0
    with _environments(task, min(max(transitions // 1000, 1), SIDE_BY_SIDE)) as environments:
        while logged < transitions:
            for episode in _split(list(_steps(environments, policy, context.rng))):
                logged += len(episode.rewards)
                if logged <= transitions or not episodes:
                    episodes.append(episode)
            context.progress(min(logged / transitions, 1))
    return episodes


def _split(steps: list[Step]) -> Iterator[Episode]:
    running, observations, actions, rewards, following, terminated = zip(*steps, strict=True)
    observed, acted, earned = np.array([observations[0], *following]), np.array(actions), np.array(rewards)
    for place, length in enumerate(np.bincount(np.concatenate(running))):
        ended = bool(terminated[length - 1][place])
        yield Episode(observed[: length + 1, place].copy(), acted[:length, place], earned[:length, place], ended)


@contextmanager
def _environments(task: Task, count: int) -> Iterator[Environments]:
    with ExitStack() as stack:
        yield [stack.enter_context(task.environment()) for _ in range(count)]


def _steps(environments: Environments, policy: Policy, rng: np.random.Generator) -> Iterator[Step]:
    seeds = rng.integers(2**31, size=len(environments)).tolist()
    current = np.array([env.reset(seed=seed)[0] for env, seed in zip(environments, seeds, strict=True)])
    if current.dtype.kind == "f":
        current = current.astype(np.float32)
    policy.reset(len(environments), rng.spawn(1)[0])  # what a policy draws must not shift later episodes' seeds
    count = len(environments)
    running = list(range(count))
    while running:
        actions = np.array(policy.act(current))
        if not np.isfinite(actions).all():
            raise InputError("the policy's actions hold NaN or infinity: its training diverged")
        following, going_on = current.copy(), []
        rewards: list[SupportsFloat] = [0.0] * count
        terminated = [False] * count
        for place in running:
            following[place], rewards[place], terminated[place], truncated, _ = environments[place].step(actions[place])
            if not (terminated[place] or truncated):
                going_on.append(place)
        yield Step(running, current, actions, rewards, following, terminated)
        current, running = following, going_on
