"""Running a policy in environments: episodes step side by side, with one policy call a step."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat

import numpy as np

from benchmark.errors import InputError
from benchmark.model.dataset import Array, Episode
from benchmark.model.policy import Policy
from benchmark.model.trigger import Triggered

if TYPE_CHECKING:
    from gymnasium import Env

type Environments = Sequence[Env[Any, Any]]


class Step(NamedTuple):
    """One step of the episodes in `running`. The other fields have an entry for each episode, running or not."""

    running: list[int]
    observations: Array
    actions: Array
    rewards: list[SupportsFloat]
    following: Array
    terminated: list[bool]


def run_episodes(environments: Environments, policy: Policy, rng: np.random.Generator) -> Iterator[Step]:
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


def to_episodes(steps: Iterable[Step]) -> Iterator[Episode]:
    running, observations, actions, rewards, following, terminated = zip(*steps, strict=True)
    observed, acted, earned = np.array([observations[0], *following]), np.array(actions), np.array(rewards)
    for place, length in enumerate(np.bincount(np.concatenate(running))):
        ended = bool(terminated[length - 1][place])
        yield Episode(observed[: length + 1, place].copy(), acted[:length, place], earned[:length, place], ended)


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
