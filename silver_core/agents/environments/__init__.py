"""Atari games, Gymnasium's environments and a researcher's own: from a typed name to something to play."""

from silver_core.agents.environments.atari import load_emulator
from silver_core.agents.environments.flat import MAX_EPISODE_STEPS, FlatEnv
from silver_core.agents.environments.making import borrow, can_replay, check_replayable, example, make, random_action
from silver_core.agents.environments.pool import close_unused, give_back
from silver_core.agents.environments.resolving import code_names, describe_instance, is_atari, resolve

__all__ = [
    "MAX_EPISODE_STEPS",
    "FlatEnv",
    "borrow",
    "can_replay",
    "check_replayable",
    "close_unused",
    "code_names",
    "describe_instance",
    "example",
    "give_back",
    "is_atari",
    "load_emulator",
    "make",
    "random_action",
    "resolve",
]
