"""Running a policy in environments: episodes step side by side, with one policy call a step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from benchmark.components import Policy, Task
from benchmark.contexts import Context
from benchmark.dataset import Array, Episode
from benchmark.errors import InputError

if TYPE_CHECKING:
    from gymnasium import Env

Environments: TypeAlias = "Sequence[Env[Any, Any]]"
SIDE_BY_SIDE = 25


class Step(NamedTuple):
    episode: int
    observation: Array
    action: Array
    reward: float
    following: Array
    terminated: bool


def evaluate(task: Task, policy: Policy, context: Context) -> Array:
    """The return of each of the profile's episodes."""
    total, returns = context.profile.episodes, list[float]()
    with _environments(task, min(total, SIDE_BY_SIDE)) as environments:
        while len(returns) < total:
            running = environments[: total - len(returns)]
            sums = [0.0] * len(running)
            for step in _steps(running, policy, context.rng):
                sums[step.episode] += step.reward
            returns += sums
            context.progress(len(returns) / total)
    return np.array(returns)


def log_episodes(task: Task, policy: Policy, transitions: int, context: Context) -> list[Episode]:
    """As many whole episodes as fit in `transitions`, and at least one."""
    episodes, logged = list[Episode](), 0
    with _environments(task, min(max(transitions // 1000, 1), SIDE_BY_SIDE)) as environments:
        while logged < transitions:
            logs: list[list[Step]] = [[] for _ in environments]
            for step in _steps(environments, policy, context.rng):
                logs[step.episode].append(step)
            for log in logs:
                logged += len(log)
                if logged <= transitions or not episodes:
                    _, observations, actions, rewards, following, terminated = zip(*log, strict=True)
                    observed = np.array([*observations, following[-1]])
                    episodes.append(Episode(observed, np.array(actions), np.array(rewards), terminated[-1]))
            context.progress(min(logged / transitions, 1))
    return episodes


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
    running: dict[int, Callable[..., Any]] = {episode: env.step for episode, env in enumerate(environments)}
    while running:
        actions, following = np.array(policy.act(current)), current.copy()
        if not np.isfinite(actions).all():
            raise InputError("the policy's actions hold NaN or infinity: its training diverged")
        for episode, advance in list(running.items()):
            action = actions[episode]
            following[episode], reward, terminated, truncated, _ = advance(action)
            yield Step(episode, current[episode], action, float(reward), following[episode], terminated)
            if terminated or truncated:
                del running[episode]
        current = following
