"""Agents whose truth is known: what each one uses, and what it ignores."""

from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TransformObservation

import silver_core


@dataclass(frozen=True)
class Planted:
    rule: str
    make: Callable
    uses: frozenset[str]
    """All that `explain` should say that it relies on. It ignores everything else that can be tested."""


def _function(rule, policy, env, *uses, **options):
    return Planted(rule, lambda: silver_core.wrap_policy(policy, env, **options), frozenset(uses))


def _scripted(rule, name, *uses):
    return Planted(rule, lambda: silver_core.load_agent(name), frozenset(uses))


def _heights(frames):
    """Of the ball and of the right paddle in Pong's latest frame; 0 for one that is not there."""
    court = frames[-1, 14:77].astype(int)
    bright = (court - np.median(court)).clip(min=0) * (court > np.median(court) + 8)
    parts = bright[:, 12:73].sum(axis=1), bright[:, 73:76].sum(axis=1)
    return [np.average(np.arange(1, 64), weights=part) if part.any() else 0.0 for part in parts]


def _follow_the_ball(frames):
    ball, paddle = _heights(frames)
    return 0 if not ball or abs(ball - paddle) < 3 else 2 if ball < paddle else 3


def _with_an_echo():
    def echoed(seen):
        return np.append(seen, seen[1] + 0.002 * np.sin(1000 * seen[0]))

    env = TransformObservation(gym.make("MountainCar-v0"), echoed, gym.spaces.Box(-2, 2, (3,)))
    names = ["position", "velocity", "echo"]
    return silver_core.wrap_policy(lambda seen: 2 * int(seen[1] > 0), env, observation_names=names)


PLANTED = {
    "lean": _function(
        "CartPole: push the way that angle + angular velocity points",
        lambda seen: int(seen[2] + seen[3] > 0),
        "CartPole-v1",
        "pole angle",
        "pole angular velocity",
    ),
    # The two joints swing against each other, so θ1 velocity predicts these moves without causing them.
    "pump": _function(
        "Acrobot: turn the joint the way that it swings", lambda seen: 2 * int(seen[5] > 0), "Acrobot-v1", "θ2 velocity"
    ),
    "swing": _function(
        "MountainCar: drive the way that the car rolls", lambda seen: 2 * int(seen[1] > 0), "MountainCar-v0", "velocity"
    ),
    "echo": Planted(
        "MountainCar, as above, beside a near copy of the velocity", _with_an_echo, frozenset({"velocity"})
    ),
    # The opponent follows the ball too.
    "follow": _function(
        "Pong, from pixels: move the paddle toward the ball",
        _follow_the_ball,
        "Pong",
        "the ball",
        "its own figure",
        features=_heights,
    ),
    "dots": _scripted("MsPacman: go to the nearest dot", "mspacman-dots", "the dots"),
    "reckless": _scripted(
        "MsPacman: go to the nearest ghost", "mspacman-reckless", "the ghosts", "nearby ghosts", "distant ghosts"
    ),
}


def explained_planted(name, **settings):
    """The figures of the whole of `explain`, in the workspace that SILVER_HOME names, and the run."""
    agent = PLANTED[name].make()
    run = silver_core.make_run(agent, name, **settings)
    return silver_core.explain(run, agent=agent), run
