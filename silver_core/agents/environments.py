"""From the name that a user types to an environment that SILVER Lab can play."""

import logging
import os
import re
from functools import cache
from importlib import import_module

import ale_py
import gymnasium as gym
import numpy as np
from ale_py import roms

from silver_core.errors import SilverError, unknown
from silver_core.schema.cards import EnvSpec

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
gym.register("ToyCar-v0", "silver_core.agents.toy_car:ToyCar", max_episode_steps=1000)

MAX_EPISODE_STEPS = 27_000  # ALE's 30 minutes of play; also ends Gymnasium environments that set no limit

_LANDER = ("x", "y", "x velocity", "y velocity", "angle", "angular velocity", "left leg down", "right leg down")
_OBSERVATION_NAMES = {
    "CartPole": ("cart position", "cart velocity", "pole angle", "pole angular velocity"),
    "MountainCar": ("position", "velocity"),
    "Acrobot": ("cos θ1", "sin θ1", "cos θ2", "sin θ2", "θ1 velocity", "θ2 velocity"),
    "LunarLander": _LANDER,
    "LunarLanderContinuous": _LANDER,
    "ToyCar": ("position", "velocity"),
}
_ACTION_NAMES = {
    "CartPole": ("LEFT", "RIGHT"),
    "MountainCar": ("LEFT", "COAST", "RIGHT"),
    "Acrobot": ("TORQUE −1", "NO TORQUE", "TORQUE +1"),
    "LunarLander": ("NOOP", "LEFT ENGINE", "MAIN ENGINE", "RIGHT ENGINE"),
}


def _bare(name: str) -> str:
    """MsPacman, ms_pacman, ALE/MsPacman-v5 and MsPacmanNoFrameskip-v4 are one game."""
    return re.sub(r"^ale/|(noframeskip|deterministic)?-v\d+$|_", "", name.strip().lower())


def resolve(name: str) -> EnvSpec:
    """Only registered names are accepted: `gym.make` would import any module named before a colon."""
    games = {_bare(rom): rom for rom in roms.get_all_rom_ids()}
    registered = {env_id.lower(): spec for env_id, spec in gym.registry.items()}
    if _bare(name) in games:
        return _atari_spec(games[_bare(name)])
    versions = [spec for spec in registered.values() if _bare(spec.id) == _bare(name)]
    if not versions:
        raise unknown("environment", name, {spec.id for spec in gym.registry.values()}, "ALE games work too.")
    newest = max(versions, key=lambda spec: spec.version or 0)
    # Gymnasium still lists MuJoCo's -v2 and -v3, but no longer runs them.
    retired = "mujoco" in str(newest.entry_point) and name.endswith(("-v2", "-v3"))
    return _vector_spec(newest.id if retired else registered.get(name.lower(), newest).id)


def load_emulator(rom: str) -> ale_py.ALEInterface:
    path = roms.get_rom_path(rom) if rom in roms.get_all_rom_ids() else None
    # Loading a ROM that has no single-player rules ends the process instead of raising.
    if path is None or ale_py.ALEInterface.isSupportedROM(path) is None:
        raise SilverError(f"ALE has no single-player mode of the game {rom}. Choose another game.")
    emulator = ale_py.ALEInterface()
    emulator.setFloat("repeat_action_probability", 0.0)
    emulator.setInt("random_seed", 0)
    emulator.loadROM(path)
    return emulator


def _atari_spec(rom: str) -> EnvSpec:
    title = rom.title().replace("_", "")
    emulator = load_emulator(rom)
    names = tuple(action.name for action in emulator.getMinimalActionSet())
    return EnvSpec(id=f"ALE/{title}-v5", rom=rom, action_names=names)


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("mujoco").warning("MuJoCo: %s", message)


def make(env_id: str, render: bool = False) -> gym.Env:
    if env_id not in gym.registry:
        raise unknown("environment", env_id, gym.registry, "Register it with Gymnasium first.")
    limit = gym.registry[env_id].max_episode_steps or MAX_EPISODE_STEPS
    try:
        if "mujoco" in str(gym.registry[env_id].entry_point):
            # MuJoCo would repeat each warning for every game, and write a log into the working folder.
            import_module("mujoco").set_mju_user_warning(_warn_once)
        env = gym.make(gym.registry[env_id], max_episode_steps=limit, disable_env_checker=True)
        if render and "rgb_array" in env.metadata.get("render_modes", ()):
            # pygame draws into memory, and need not look for a screen or speakers.
            for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
                os.environ.setdefault(driver, "dummy")
            return gym.make(gym.registry[env_id], limit, disable_env_checker=True, render_mode="rgb_array")
        return env
    except (gym.error.Error, ImportError) as error:
        raise SilverError(f"Gymnasium cannot start {env_id}: {error}") from None


def _vector_spec(env_id: str) -> EnvSpec:
    with make(env_id) as env:
        observations, actions = env.observation_space, env.action_space
    family = gym.registry[env_id].name
    if not isinstance(observations, gym.spaces.Box) or len(observations.shape) != 1:
        raise SilverError(
            f"{env_id} has observations of the unsupported kind {observations}. "
            "Choose an environment whose observation is a vector of numbers, or an ALE game."
        )
    names = _OBSERVATION_NAMES.get(family) or tuple(f"Observation {i + 1}" for i in range(observations.shape[0]))
    if isinstance(actions, gym.spaces.Discrete) and actions.start == 0:
        labels = _ACTION_NAMES.get(family) or tuple(f"ACTION {i}" for i in range(actions.n))
        return EnvSpec(id=env_id, observation_names=names, action_names=labels)
    if isinstance(actions, gym.spaces.Box) and len(actions.shape) == 1 and np.isfinite(actions.high).all():
        labels = tuple(f"Control {i + 1}" for i in range(actions.shape[0]))
        bounds = (tuple(actions.low.tolist()), tuple(actions.high.tolist()))
        return EnvSpec(id=env_id, observation_names=names, action_names=labels, action_bounds=bounds)
    raise SilverError(f"{env_id} has actions of the unsupported kind {actions}. Choose one with Discrete actions.")
