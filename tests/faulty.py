"""Agents with a planted fault, and sound ones: the known answers for `silver diagnose`."""

from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic

import silver_core
from silver_core import Variant

TINY = {
    "episodes": 16,
    "baseline_seeds": 2,
    "collect": {"games": 16, "states": 300},
    "shapley": {"explained": 200},
    "refine": {"leaves": 4, "rounds": 1, "games": 1},
}


class Corridor(gym.Env):
    """Walk to the end at which the goal lies. A lamp shows the same side, unless `lamp` is "random"."""

    observation_names = ("place", "goal side", "lamp side")
    observation_space = gym.spaces.Box(-9, 9, (3,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, lamp="true"):
        self.lamp = lamp

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        place, (goal, chance) = self.np_random.integers(-3, 4), self.np_random.choice([-1, 1], 2)
        self.state = np.float32([place, goal, goal if self.lamp == "true" else chance])
        return self.state.copy(), {}

    def step(self, action):
        self.state[0] += 2 * action - 1
        ended = bool(abs(self.state[0]) >= 8)
        return self.state.copy(), float(ended and self.state[0] * self.state[1] > 0), ended, False, {}


gym.register("Corridor-v0", Corridor, max_episode_steps=40)


def balance(seen):
    return int(0.1 * seen[0] + 0.3 * seen[1] + 3 * seen[2] + seen[3] > 0)


def swing(seen):
    return 2 * int(seen[1] > 0)


def pump(seen):
    return 2 * int(seen[5] > 0)


class _Discrete:
    """All that Gymnasium's own pilot asks of its environment."""

    continuous = False
    unwrapped = property(lambda self: self)


def land(seen):
    return int(heuristic(_Discrete(), seen))


def wrong_where(policy, region, action):
    return lambda seen: action if region(seen) else policy(seen)


def blind_to(policy, *columns):
    return lambda seen: policy(np.where(np.isin(np.arange(len(seen)), columns), 0, seen))


def mirrored(policy, move, into):
    return lambda seen: into if policy(seen) == move else policy(seen)


def late(policy, steps):
    class Late:
        def __init__(self):
            self.seen = []

        def __call__(self, seen):
            self.seen = [*self.seen[-steps:], seen]
            return policy(self.seen[0])

    return Late


@dataclass(frozen=True)
class Known:
    fault: str
    """Empty for a sound agent."""
    env: str
    policy: Callable | str
    """A function, a class with memory, or a shipped agent's name."""

    def agent(self):
        if isinstance(self.policy, str):
            return silver_core.load_agent(self.policy)
        return silver_core.wrap_policy(self.policy, self.env)

    @property
    def variants(self):
        control = "if goal side > 0: action 1\nelse: action 0"
        return [Variant("random lamp", arguments={"lamp": "random"}, control=control)] * (self.env == "Corridor-v0")


REGION, BLIND, LATE, MIRRORED, SHORTCUT = "wrong in one region", "blind", "late", "one move mirrored", "a shortcut"
CARTPOLE, CAR, ACROBOT, LANDER = "CartPole-v1", "MountainCar-v0", "Acrobot-v1", "LunarLander-v3"
KNOWN = {
    "pole-region": Known(REGION, CARTPOLE, wrong_where(balance, lambda seen: seen[2] > 0.03, 0)),
    "car-region": Known(REGION, CAR, wrong_where(swing, lambda seen: seen[0] > -0.1, 0)),
    "lander-region": Known(REGION, LANDER, wrong_where(land, lambda seen: 0.2 < seen[1] < 0.6, 0)),
    "pole-blind": Known(BLIND, CARTPOLE, blind_to(balance, 0, 1, 3)),
    "lander-blind": Known(BLIND, LANDER, blind_to(land, 3)),
    "acrobot-blind": Known(BLIND, ACROBOT, blind_to(pump, 5)),
    "pole-late": Known(LATE, CARTPOLE, late(balance, 4)),
    "car-late": Known(LATE, CAR, late(swing, 15)),
    "lander-late": Known(LATE, LANDER, late(land, 12)),
    "car-mirrored": Known(MIRRORED, CAR, mirrored(swing, 0, 2)),
    "lander-mirrored": Known(MIRRORED, LANDER, mirrored(land, 1, 3)),
    "acrobot-mirrored": Known(MIRRORED, ACROBOT, mirrored(pump, 0, 2)),
    "corridor-lamp": Known(SHORTCUT, "Corridor-v0", lambda seen: int(seen[2] > 0)),
    "pole": Known("", CARTPOLE, balance),
    "car": Known("", CAR, swing),
    "acrobot": Known("", ACROBOT, pump),
    "lander": Known("", LANDER, land),
    "corridor": Known("", "Corridor-v0", lambda seen: int(seen[1] > 0)),
    "cartpole-ppo": Known("", CARTPOLE, "cartpole-ppo"),
    "mountaincar-dqn": Known("", CAR, "mountaincar-dqn"),
    "acrobot-ppo": Known("", ACROBOT, "acrobot-ppo"),
    "lunarlander-ppo": Known("", LANDER, "lunarlander-ppo"),
    "toycar-ppo-strong": Known("", "ToyCar-v0", "toycar-ppo-strong"),
}


def diagnosed(name):
    """The figures of `diagnose` for one of the known agents, in the workspace that SILVER_HOME names, and its run."""
    known = KNOWN[name]
    agent = known.agent()
    run = silver_core.make_run(agent, name, **TINY)
    return silver_core.diagnose(run, variants=known.variants, agent=agent), run
