"""Gymnasium's environments, made cheaply enough to step fifty side by side."""

import logging
import warnings
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.envs.registration import EnvSpec

WITHOUT_MUJOCO = ("gymnasium.envs.classic_control.", "gymnasium.envs.toy_text.")


def make_environment(choice: str | EnvSpec) -> Env[Any, Any]:
    """By registered id. Copies of a MuJoCo environment share one model."""
    import gymnasium

    spec = gymnasium.spec(choice) if isinstance(choice, str) else choice
    entry = spec.entry_point
    if not str(entry).startswith(WITHOUT_MUJOCO):
        import mujoco

        # Without a handler, MuJoCo prints its warnings and leaves them in a file in the working directory.
        mujoco.set_mju_user_warning(logging.getLogger("mujoco").debug)
    with warnings.catch_warnings(action="ignore"):  # the version and the wrappers are chosen to match the data
        if isinstance(entry, str) and entry.startswith("gymnasium.envs.mujoco.") and spec.version in (4, 5):
            spec = replace(spec, entry_point=_sharing_model(entry, spec.kwargs.get("xml_file")))
        return gymnasium.make(spec, disable_env_checker=True)


@cache
def _sharing_model(entry: str, model_file: str | None) -> Any:
    """Stepping never changes a MuJoCo model, so one serves every copy of the environment."""
    import mujoco
    from gymnasium.envs.registration import load_env_creator

    stock: Any = load_env_creator(entry)
    if model_file:
        return stock
    model = stock().model
    return type(stock.__name__, (stock,), {"_initialize_simulation": lambda _: (model, mujoco.MjData(model))})
