"""From an environment's description to a running one. No code is imported that the researcher has not named."""

import copy
import logging
import os
import sys
import uuid
from contextlib import redirect_stdout
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import gymnasium as gym
from gymnasium.envs import registration

from silver_core.agents.environments.flat import FlatEnv
from silver_core.agents.environments.wrappers import wrapped
from silver_core.errors import SilverError, described_fault, unknown
from silver_core.files import trust
from silver_core.schema.cards import EnvSpec
from silver_core.schema.env_setup import EnvSetup

gym.register("ToyCar-v0", "silver_core.agents.environments.toy_car:ToyCar", max_episode_steps=1000)

_OF_THIS_SESSION: dict[str, gym.Env | registration.EnvSpec] = {}


def keep_for_session(source: gym.Env | registration.EnvSpec) -> str:
    """The `session` of a setup for an environment that no other process could make."""
    _OF_THIS_SESSION[key := uuid.uuid4().hex] = source
    return key


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("mujoco").warning("MuJoCo: %s", message)


def _source(env_id: str, setup: EnvSetup) -> gym.Env | registration.EnvSpec:
    module, _, registered = env_id.rpartition(":")
    if setup.session:
        if setup.session not in _OF_THIS_SESSION:
            raise SilverError(f"{env_id} existed only in a Python session. Put it in a module, and name it MODULE:ID.")
        return _OF_THIS_SESSION[setup.session]
    if module:
        trust.load(module)
    if setup.entry_point:
        return registration.EnvSpec(registered, trust.load(setup.entry_point))
    if registered not in gym.registry:
        raise unknown("environment", registered, gym.registry, "Name the module that registers it, as MODULE:ID.")
    return gym.registry[registered]


def _started(source: gym.Env | registration.EnvSpec, arguments: dict[str, Any], render: bool) -> gym.Env:
    if isinstance(source, gym.Env):
        return copy.deepcopy(source)
    if "mujoco" in str(source.entry_point):
        # MuJoCo would repeat each warning for every game, and write a log into the working folder.
        import_module("mujoco").set_mju_user_warning(_warn_once)
    options: dict[str, Any] = copy.deepcopy(arguments) | {"disable_env_checker": True}
    env = gym.make(source, **options)
    if not render or "rgb_array" not in env.metadata.get("render_modes", ()):
        return env
    # pygame draws into memory, and need not look for a screen or speakers. Under "dummy", highway-env draws nothing.
    os.environ.setdefault("SDL_VIDEODRIVER", "offscreen")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    options["render_mode"] = "rgb_array"
    return gym.make(source, **options)


def start(env_id: str, setup: EnvSetup, render: bool = False) -> FlatEnv:
    module = env_id.rpartition(":")[0]
    if names := [*filter(None, [module]), *setup.code_names()]:
        trust.require(names)
    source = _source(env_id, setup)
    try:
        with redirect_stdout(sys.stderr):
            env = _started(source, setup.arguments, render)
            for wrapper in setup.wrappers:
                env = wrapped(env, wrapper)
        return FlatEnv(env, env_id, setup.masks)
    except SilverError as error:
        raise SilverError(f"{env_id} cannot be played. {error}") from None
    except (gym.error.Error, ImportError) as error:
        raise SilverError(f"Gymnasium cannot start {env_id}: {error}") from None
    except Exception as error:
        raise SilverError(
            f"Starting {env_id} raised {described_fault(error)}. Check its arguments and wrappers."
        ) from error


def make(spec: EnvSpec, render: bool = False) -> FlatEnv:
    """A new instance of an environment that is not an Atari game."""
    env = start(spec.id, spec.setup, render)
    if (env.observation_space.shape, len(env.actions)) != (spec.observation_shape, len(spec.action_names)):
        raise SilverError(
            f"The observations or actions of {spec.id} have changed since this agent was made. "
            "Restore the environment, or import the agent again under a new name."
        )
    return env


@lru_cache(8)
def example(spec: EnvSpec) -> FlatEnv:
    """One shared instance, for its `layout` and `actions`. Never play it."""
    return make(spec)


def can_replay(spec: EnvSpec) -> bool:
    """Whether a seed and the actions give the same game again, here and now."""
    return spec.repeatable and (spec.setup.session is None or spec.setup.session in _OF_THIS_SESSION)
