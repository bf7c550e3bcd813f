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
    from gymnasium.vector import VectorEnv

type Environments = Sequence[Env[Any, Any]] | VectorEnv[Any, Any, Any]


class Step(NamedTuple):
    """One step of the episodes in `running`. The other fields have an entry for each episode, running or not."""

    running: list[int]
    observations: Array
    actions: Array
    rewards: list[SupportsFloat]
    following: Array
    terminated: list[bool]


def action_space(environments: Environments) -> Any:
    return environments[0].action_space if isinstance(environments, Sequence) else environments.single_action_space


def run_episodes(environments: Environments, policy: Policy, rng: np.random.Generator) -> Iterator[Step]:
    count = len(environments) if isinstance(environments, Sequence) else environments.num_envs
    seeds: Any = rng.integers(2**31, size=count).tolist()
    if isinstance(environments, Sequence):
        current = np.array([env.reset(seed=seed)[0] for env, seed in zip(environments, seeds, strict=True)])
    else:
        current = np.array(environments.reset(seed=seeds)[0])
    if current.dtype.kind == "f":
        current = current.astype(np.float32)
    policy.reset(count, rng.spawn(1)[0])  # what a policy draws must not shift later episodes' seeds
    running, space = list(range(count)), action_space(environments)
    while running:
        actions = _checked(policy.act(current), count, space)
        if isinstance(policy, Triggered):
            policy.count(running)
        following, going_on = current.copy(), []
        rewards: list[SupportsFloat] = [0.0] * count
        terminated = [False] * count
        for place, outcome in zip(running, _step(environments, actions, running), strict=True):
            following[place], rewards[place], terminated[place], truncated = outcome[:4]
            if not (terminated[place] or truncated):
                going_on.append(place)
        yield Step(running, current, actions, rewards, following, terminated)
        if not math.isfinite(sum(map(float, rewards))):
            raise InputError("the environment gave a reward of NaN or infinity: check its step()")
        current, running = following, going_on


def _step(environments: Environments, actions: Array, running: list[int]) -> Iterable[tuple[Any, ...]]:
    """A vector environment starts an ended episode again, and what that gives is dropped."""
    if isinstance(environments, Sequence):
        return (environments[place].step(actions[place]) for place in running)
    return zip(*(values[running] for values in environments.step(actions)[:4]), strict=True)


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
