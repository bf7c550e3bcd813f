"""Gymnasium's environments, made cheaply enough to step fifty side by side."""

import logging
from dataclasses import replace
from functools import cache
from typing import Any

import gymnasium
import mujoco
from gymnasium.envs.mujoco.mujoco_env import MujocoEnv
from gymnasium.envs.registration import EnvSpec, load_env_creator


def make_environment(env_id: str) -> gymnasium.Env[Any, Any]:
    # Without a handler, MuJoCo leaves its warnings in a file in the working directory.
    mujoco.set_mju_user_warning(logging.getLogger("mujoco").info)
    return gymnasium.make(_sharing_model(env_id), disable_env_checker=True)


@cache
def _sharing_model(env_id: str) -> EnvSpec:
    """Stepping never changes a MuJoCo model, so one serves every copy of the environment."""
    spec = gymnasium.spec(env_id)
    stock: Any = load_env_creator(str(spec.entry_point))
    if not issubclass(stock, MujocoEnv):
        return spec
    model = stock().model
    overrides = {"_initialize_simulation": lambda _: (model, mujoco.MjData(model))}
    sharing: Any = type(stock.__name__, (stock,), overrides)
    return replace(spec, entry_point=sharing)
