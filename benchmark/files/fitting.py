"""Finding a log's environment, and making that give observations as the log holds them."""

import importlib
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation

from benchmark.errors import InputError, unknown
from benchmark.files.environments import make_environment
from benchmark.files.spaces import fit_spaces, flatten
from benchmark.files.wrappers import with_wrappers
from benchmark.model.dataset import Array, Shapes
from benchmark.model.log import EnvironmentId, Log

DEFAULT_HORIZON = 1_000
UNTRUSTED_OPTIONS = ("xml_file", "render_mode")


def fit_environment(log: Log, env: str | None) -> tuple[Log, EnvSpec | None]:
    """Only what the user typed may import a module. A file's own environment is looked up by its id alone."""
    _ = log.data  # a fault in the data comes first
    if env is None and not (log.environment and log.environment.id in gymnasium.registry):
        return log, None
    if env is not None:
        module, _, name = env.rpartition(":")
        try:
            if module:
                importlib.import_module(module)
        except ImportError as error:
            raise InputError(f"cannot import {module!r} for the environment ({error}): install it") from None
        if name not in gymnasium.registry:
            advice = "For one that a module registers, write --env MODULE:ID"
            raise unknown("environment", name, gymnasium.registry, advice, listed=False)
        if not log.environment or log.environment.id != name:
            log = replace(log, environment=EnvironmentId(name))
    assert log.environment
    spec = gymnasium.registry[log.environment.id]
    options = {name: value for name, value in log.environment.options.items() if name not in UNTRUSTED_OPTIONS}
    horizon = log.environment.horizon or spec.max_episode_steps or max(DEFAULT_HORIZON, int(log.data.times.max()) + 1)
    spec = replace(spec, kwargs=spec.kwargs | options, max_episode_steps=horizon)
    try:
        spec = _with_logged_changes(spec, log.environment)
    except InputError as error:
        if env is None:
            return _unused(log, error), None
        log = replace(log, assumptions=(*log.assumptions, f"{spec.id} is used as --env asks, although {error}."))
    try:
        return fit_spec(log, spec), spec
    except InputError as error:
        if env is not None:
            raise
        return _unused(log, error), None


def _unused(log: Log, error: InputError) -> Log:
    note = f"Its own environment was not used: {error}."
    return replace(log, assumptions=(*log.assumptions, note), environment_fault=str(error))


def _with_logged_changes(spec: EnvSpec, logged: EnvironmentId) -> EnvSpec:
    if (model := logged.options.get("xml_file")) and model != spec.kwargs.get("xml_file"):
        raise InputError(f"it was logged with the model file {model!r}, and no file that a dataset names is opened")
    if not logged.wrappers:
        return spec
    with _made(spec) as bare:
        return with_wrappers(spec, (bare.spec or spec).additional_wrappers, logged.wrappers)


def _made(spec: EnvSpec) -> gymnasium.Env[Any, Any]:
    try:
        return make_environment(spec)
    except Exception as error:
        raise InputError(f"cannot make {spec.id} ({error}): install what it needs, or choose another --env") from None


def fit_spec(log: Log, spec: EnvSpec) -> Log:
    with _made(spec) as environment:
        try:
            stored = fit_spaces(log.stored, environment.observation_space, environment.action_space)
        except InputError as error:
            raise InputError(f"it does not fit {spec.id}: {error}") from None
    return replace(log, stored=stored)


def matching_environment(spec: EnvSpec, shapes: Shapes) -> gymnasium.Env[Any, Any]:
    """The environment, giving observations as the data holds them."""
    environment = make_environment(spec)
    space = environment.observation_space
    if shapes.states or (
        isinstance(space, Box) and space.shape == shapes.observation and (space.low.dtype.kind == "f") != shapes.pixels
    ):
        return environment
    low, high, kind = (0, 255, np.uint8) if shapes.pixels else (-np.inf, np.inf, np.float32)
    return TransformObservation(environment, partial(_as_logged, shapes), Box(low, high, shapes.observation, kind))


def _as_logged(shapes: Shapes, observation: Any) -> Array:
    values = flatten(observation).reshape(shapes.observation)
    if not shapes.pixels:
        return values.astype(np.float32)
    return np.rint(values * 255).astype(np.uint8) if values.dtype.kind == "f" else values.astype(np.uint8)
