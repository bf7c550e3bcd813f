"""Train a behaviour policy with d3rlpy's SAC, and stop it when it is as good as asked.

    python tools/train_behaviour.py HalfCheetah-v5 4770 halfcheetah-medium.npz --upright

The output always holds the best snapshot so far: the one whose stochastic episodes have the
smallest root-mean-square distance from the target return.
"""

from pathlib import Path
from typing import Any

import d3rlpy
import gymnasium
import numpy as np
import torch
import typer
from d3rlpy.dataset import TransitionMiniBatch
from numpy.typing import NDArray

from benchmark_plugins.tasks.behaviour import BehaviourPolicy

ENVIRONMENTS = 4  # each takes one step for each update
BATCH = 256
DISCOUNT = 0.99
WARM_UP = 1_000
CLOSE_ENOUGH = 0.12
OVERSHOT = 1.4
PITCH, TIPPED_OVER = 1, 1.0  # the torso angle's place in an observation, and its limit in radians


class Experience:
    """Every step so far, as arrays indexed by time and environment."""

    def __init__(self, steps: int, observation_size: int, action_size: int) -> None:
        def column(width: int) -> NDArray[np.float32]:
            return np.zeros((steps, ENVIRONMENTS, width), np.float32)

        self.observations, self.following = column(observation_size), column(observation_size)
        self.actions = column(action_size)
        self.rewards, self.terminated, self.ended = column(1), column(1), column(1)

    def sample(self, filled: int, lookahead: int, rng: np.random.Generator) -> TransitionMiniBatch:
        first, env = rng.integers(filled - lookahead, size=BATCH), rng.integers(ENVIRONMENTS, size=BATCH)
        last, rewards = first, self.rewards[first, env]
        for ahead in range(1, lookahead):
            goes_on = self.ended[last, env, 0] == 0
            last = last + goes_on
            rewards = rewards + goes_on[:, None] * DISCOUNT**ahead * self.rewards[last, env]
        return TransitionMiniBatch(
            observations=self.observations[first, env],
            actions=self.actions[first, env],
            rewards=rewards.astype(np.float32),
            next_observations=self.following[last, env],
            next_actions=self.actions[last, env],
            terminals=self.terminated[last, env],
            intervals=(last - first + 1).astype(np.float32)[:, None],
            transitions=[],
        )


def build_sac(observation_size: int, action_size: int) -> d3rlpy.algos.SAC:
    sac = d3rlpy.algos.SACConfig(
        actor_encoder_factory=d3rlpy.models.VectorEncoderFactory([64, 64]),
        critic_encoder_factory=d3rlpy.models.VectorEncoderFactory([128, 128], use_layer_norm=True),
        actor_learning_rate=1e-3,
        critic_learning_rate=1e-3,
        temp_learning_rate=1e-3,
        initial_temperature=0.2,
        gamma=DISCOUNT,
        tau=0.01,
    ).create(device="cpu")
    sac.create_impl((observation_size,), action_size)
    return sac


def view_actor(sac: d3rlpy.algos.SAC) -> BehaviourPolicy:
    """The actor as arrays that share its memory, and so follow its training."""
    names = [f"{layer}.{part}" for layer in ("first", "second", "mean", "log_std") for part in ("weight", "bias")]
    assert sac.impl is not None
    tensors = sac.impl.policy.parameters()
    return BehaviourPolicy({name: tensor.detach().numpy() for name, tensor in zip(names, tensors, strict=True)})


def make_environment(env_id: str) -> gymnasium.Env[Any, Any]:
    return gymnasium.wrappers.RescaleAction(gymnasium.make(env_id), np.float32(-1), np.float32(1))


def measure(policy: BehaviourPolicy, env_id: str, episodes: int, rng: np.random.Generator) -> NDArray[np.float64]:
    env = make_environment(env_id)
    returns = np.zeros(episodes)
    for episode in range(episodes):
        observation, ended = env.reset(seed=int(rng.integers(2**31)))[0], False
        while not ended:
            action = policy.sample(observation, rng.standard_normal(gymnasium.spaces.flatdim(env.action_space)))
            observation, reward, terminated, truncated, _ = env.step(action)
            returns[episode] += float(reward)
            ended = terminated or truncated
    return returns


def train(
    env_id: str,
    target: float,
    output: Path,
    seed: int = 0,
    updates: int = 400_000,
    check_every: int = 2_000,
    lookahead: int = 3,
    upright: bool = False,
) -> None:
    """Write to OUTPUT a policy whose mean return in ENV_ID is near TARGET.

    --lookahead is the number of rewards in a critic's target.
    --upright ends a training episode when the torso tips over. Without it, HalfCheetah learns to slide on its back.
    Lower --check-every if the return jumps past the target between two checks.
    """
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    d3rlpy.seed(seed)
    rng = np.random.default_rng(seed)
    envs = [make_environment(env_id) for _ in range(ENVIRONMENTS)]
    observations = np.array([env.reset(seed=int(rng.integers(2**31)))[0] for env in envs], np.float32)
    sizes = observations.shape[1], gymnasium.spaces.flatdim(envs[0].action_space)
    sac, seen, best = build_sac(*sizes), Experience(updates, *sizes), np.inf
    policy = view_actor(sac)
    for step in range(updates):
        seen.observations[step] = observations
        seen.actions[step] = policy.sample(observations, rng.standard_normal((ENVIRONMENTS, sizes[1])))
        for index, env in enumerate(envs):
            following, reward, terminated, truncated, _ = env.step(seen.actions[step, index])
            terminated = terminated or (upright and abs(following[PITCH]) > TIPPED_OVER)
            seen.following[step, index], seen.rewards[step, index] = following, reward
            seen.terminated[step, index], seen.ended[step, index] = terminated, terminated or truncated
            observations[index] = env.reset()[0] if terminated or truncated else following
        if step < WARM_UP:
            continue
        sac.update(seen.sample(step, lookahead, rng))
        if step % check_every:
            continue
        returns = measure(policy, env_id, 4, rng)
        if abs(returns.mean() / target - 1) < 0.25:
            returns = measure(policy, env_id, 40, rng)
            distance = np.sqrt(np.mean((returns / target - 1) ** 2))
            if distance < best:
                best = distance
                np.savez(output, allow_pickle=False, **policy.weights)
        print(f"{step} updates: return {returns.mean():.0f} ± {returns.std():.0f}, best {best:.2f}", flush=True)
        if best < CLOSE_ENOUGH or (np.isfinite(best) and returns.mean() - target > (OVERSHOT - 1) * abs(target)):
            break


if __name__ == "__main__":
    typer.run(train)
