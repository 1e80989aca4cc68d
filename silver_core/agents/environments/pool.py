"""Instances of environments, lent to one episode after another, and closed together.

Closing one often ends pygame for all the others, so none is closed while another is in play.
"""

import atexit
import sys
from contextlib import redirect_stdout, suppress

import gymnasium as gym

from silver_core.agents.environments.flat import FlatEnv

MOST_IDLE = 64
MOST_SPENT = 128
"""Beyond this, spent instances are closed even while others are in play."""

_lent: set[FlatEnv] = set()
_idle: list[FlatEnv] = []
_spent: list[gym.Env] = []


def _close(envs: list[FlatEnv] | list[gym.Env]) -> None:
    while envs:
        # Nothing depends on an environment that is being closed, so a fault there must not fail the work.
        with suppress(Exception), redirect_stdout(sys.stderr):
            envs.pop().close()


def idle_instance(source: object) -> FlatEnv | None:
    """An instance with that `source` that no episode is using, if there is one."""
    found = next((env for env in reversed(_idle) if env.source == source), None)
    if found:
        _idle.remove(found)
    return found


def lend(env: FlatEnv) -> FlatEnv:
    _lent.add(env)
    return env


def retire(env: gym.Env) -> None:
    """Have an instance closed in time."""
    _spent.append(env)


def give_back(env: FlatEnv) -> None:
    """End the use of an instance. It is lent again if it is `reusable`, and closed in time."""
    _lent.discard(env)
    if env.reusable:
        _idle.append(env)
    else:
        retire(env)
    if len(_idle) + len(_spent) > MOST_IDLE:
        close_unused()
    if len(_spent) > MOST_SPENT:
        _close(_spent)


def close_unused() -> None:
    """Close every instance, unless an episode is in play."""
    if not _lent:
        _close(_idle)
        _close(_spent)


@atexit.register
def _close_all() -> None:
    _spent.extend([*_lent, *_idle])
    _close(_spent)
