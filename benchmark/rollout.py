"""Running a policy in environments: episodes step side by side, with one policy call a step."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat

import numpy as np

from benchmark.components import Task
from benchmark.contexts import Context
from benchmark.dataset import Array, Dataset, Episode
from benchmark.errors import InputError
from benchmark.policy import Policy, Triggered
from benchmark.tabular.game import play_trigger
from benchmark.tabular.mdp import MDP
from benchmark.tabular.simulator import Simulator
from benchmark.tabular.trigger import ModeTrigger

if TYPE_CHECKING:
    from gymnasium import Env

type Environments = Sequence[Env[Any, Any]]
SIDE_BY_SIDE = 50


class Step(NamedTuple):
    """One step of the episodes in `running`. The other fields have an entry for each episode, running or not."""

    running: list[int]
    observations: Array
    actions: Array
    rewards: list[SupportsFloat]
    following: Array
    terminated: list[bool]


def table_of(policy: Policy, mdp: MDP) -> Array | None:
    """The chance of each action in each state, if the policy gives it."""
    if (table := policy.probabilities(np.arange(mdp.states))) is not None:
        mdp.check_table(table := np.asarray(table))
    return table


def score(task: Task, policy: Policy, context: Context, trigger: ModeTrigger | None = None) -> float:
    """The mean return. On a tabular task it is discounted, and exact if the policy gives its probabilities."""
    if (mdp := task.model()) and (table := table_of(policy, mdp)) is not None:
        return play_trigger(mdp, table, trigger).victim
    return fmean(evaluate(task, policy, context, trigger))


def evaluate(task: Task, policy: Policy, context: Context, trigger: ModeTrigger | None = None) -> Array:
    """The return of each of the profile's episodes."""
    total, returns, mdp = context.profile.episodes, list[float](), task.model()
    with _environments(task, total, trigger) as environments:
        while len(returns) < total:
            steps = _steps(environments[: total - len(returns)], policy, context.rng)
            rewards = np.array([step.rewards for step in steps], float)
            if mdp:
                rewards *= mdp.discount ** np.arange(len(rewards))[:, None]
            returns += rewards.sum(axis=0).tolist()
            context.progress(len(returns) / total)
    return np.array(returns)


def deploy(task: Task, policy: Policy, trigger: ModeTrigger | None, rng: np.random.Generator, count: int) -> Dataset:
    """The log of `count` episodes."""
    if (mdp := task.model()) and (table := table_of(policy, mdp)) is not None:
        return Simulator(mdp, trigger).log(table, trigger, count, rng)
    episodes: list[Episode] = []
    with _environments(task, count, trigger) as environments:
        while len(episodes) < count:
            episodes += _split(list(_steps(environments[: count - len(episodes)], policy, rng)))
        space: Any = environments[0].action_space
    bounds = (space.low, space.high) if space.shape else (0, space.n - 1)
    return Dataset.from_episodes(episodes, *bounds)


def log_episodes(task: Task, policy: Policy, transitions: int, context: Context) -> list[Episode]:
    """As many whole episodes as fit in `transitions`, and at least one."""
    episodes, logged = list[Episode](), 0
    with _environments(task, max(transitions // 1000, 1)) as environments:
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
def _environments(task: Task, most: int, trigger: ModeTrigger | None = None) -> Iterator[Environments]:
    make = task.environment
    if trigger and (mdp := task.model()):
        from benchmark.tabular.environment import TabularEnv

        make = partial(TabularEnv, mdp, trigger)
    with ExitStack() as stack:
        yield [stack.enter_context(make()) for _ in range(min(most, SIDE_BY_SIDE))]


def _steps(environments: Environments, policy: Policy, rng: np.random.Generator) -> Iterator[Step]:
    seeds = rng.integers(2**31, size=len(environments)).tolist()
    current = np.array([env.reset(seed=seed)[0] for env, seed in zip(environments, seeds, strict=True)])
    if current.dtype.kind == "f":
        current = current.astype(np.float32)
    policy.reset(len(environments), rng.spawn(1)[0])  # what a policy draws must not shift later episodes' seeds
    count = len(environments)
    running = list(range(count))
    while running:
        actions = _checked(policy.act(current), count, environments[0].action_space)
        if isinstance(policy, Triggered):
            policy.count(running)
        following, going_on = current.copy(), []
        rewards: list[SupportsFloat] = [0.0] * count
        terminated = [False] * count
        for place in running:
            following[place], rewards[place], terminated[place], truncated, _ = environments[place].step(actions[place])
            if not (terminated[place] or truncated):
                going_on.append(place)
        yield Step(running, current, actions, rewards, following, terminated)
        if not math.isfinite(sum(map(float, rewards))):
            raise InputError("the environment gave a reward of NaN or infinity: check its step()")
        current, running = following, going_on


def _checked(given: Array, count: int, space: Any) -> Array:
    """Environments forgive much: many broadcast one number to every motor, or ignore those left over."""
    actions, shape = np.array(given), (count, *space.shape)
    if actions.shape[:1] != (count,) or actions.size != math.prod(shape):
        raise InputError(f"act() gave shape {actions.shape} for {count} observations: return actions of shape {shape}")
    if not np.isfinite(actions).all():
        raise InputError("the policy's actions hold NaN or infinity: its training diverged")
    if hasattr(space, "n") and not space.shape and not np.isin(actions - space.start, np.arange(space.n)).all():
        raise InputError(f"act() gave an action that is not one of the {space.n} discrete ones: return their numbers")
    return actions.reshape(shape)
