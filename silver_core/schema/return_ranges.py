"""The returns that an environment can give, so that no interval promises an impossible one."""

from math import inf

import numpy as np

from silver_core.schema.cards import EnvSpec

_KNOWN = {
    "CartPole-v0": (0, 200),
    "CartPole-v1": (0, 500),
    "MountainCar-v0": (-200, 0),
    "MountainCarContinuous-v0": (-100, 100),
    "Acrobot-v1": (-500, 0),
    "Taxi-v3": (-2000, 20),
    "Taxi-v4": (-2000, 20),
    "ToyCar-v0": (-inf, 1000),
    "ALE/Pong-v5": (-21, 21),
    "ALE/Breakout-v5": (0, 864),
}
EPISODES_THAT_SHOW_THE_RANGE = 6
"""From six episodes on, the lowest and the highest enclose the median with more than 95% confidence."""


def return_range(env: EnvSpec, returns: np.ndarray) -> tuple[float, float]:
    """Limits for an interval of these episodes' mean. Where the environment's are unknown, the returns set them."""
    lowest, highest = float(returns.min()), float(returns.max())
    if env.id in _KNOWN:
        # Settings such as a longer time limit can widen the range.
        return min(_KNOWN[env.id][0], lowest), max(_KNOWN[env.id][1], highest)
    if len(returns) >= EPISODES_THAT_SHOW_THE_RANGE:
        return lowest, highest
    return 0 if lowest >= 0 else -inf, 0 if highest <= 0 else inf
