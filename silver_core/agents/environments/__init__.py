"""Atari games, Gymnasium's environments and a researcher's own: from a typed name to something to play."""

from silver_core.agents.environments.atari import load_emulator
from silver_core.agents.environments.flat import MAX_EPISODE_STEPS, FlatEnv
from silver_core.agents.environments.making import can_replay, example, make
from silver_core.agents.environments.resolving import code_names, describe_instance, is_atari, resolve

__all__ = [
    "MAX_EPISODE_STEPS",
    "FlatEnv",
    "can_replay",
    "code_names",
    "describe_instance",
    "example",
    "is_atari",
    "load_emulator",
    "make",
    "resolve",
]
