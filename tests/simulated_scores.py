"""Simulated tests of an ablation's effect on the score, whose truth is known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from silver_core.account.stopping import Look
from silver_core.stats import direction


class Scores(NamedTuple):
    draw: Callable[[np.random.Generator, tuple[int, int], float], np.ndarray]
    """Given the share of the `stake` that is lost on average."""
    stake: float


def _lognormal(spread):
    return Scores(lambda rng, shape, loss: (1 - loss) * rng.lognormal(-(spread**2) / 2, spread, shape), 1)


def _rallies(rng, shape, loss):
    won = 0.8 - loss / 2
    return rng.poisson(3.5 * won, shape) - rng.poisson(3.5 * (1 - won), shape)


SCORES = {
    "maze": _lognormal(0.25),  # the spread of mspacman-dqn's returns under its placebo
    "heavy tail": _lognormal(0.8),
    "rallies": Scores(_rallies, 3.5),  # points won less points lost, as in a stretch of Pong
    "rare crash": Scores(lambda rng, shape, loss: rng.normal(1, 0.05, shape) * (rng.random(shape) > 0.05 + loss), 1),
}


def outcomes(scores, loss, schedule, tests):
    """Means over so many tests. The placebo changes nothing, as for an agent that reads numbers: the most errors."""
    rng, shape = np.random.default_rng(0), (tests, schedule[-1])
    rows = []
    for altered, unaltered in zip(scores.draw(rng, shape, loss), scores.draw(rng, shape, 0), strict=True):
        taken = (
            Look(altered[:count], unaltered[:count], unaltered[:count], schedule, scores.stake) for count in schedule
        )
        look = next(look for look in taken if look.is_settled)
        contrast, effect = look.contrast, look.contrast.effect
        covers = effect.low <= -loss * scores.stake <= effect.high
        no_sign = not direction(effect) and not contrast.may_lose_much(scores.stake)
        rows.append(
            (contrast.direction != 0, covers, no_sign, len(look.altered) / shape[1], -effect.mean / scores.stake)
        )
    return dict(zip(("clear", "covers", "no sign", "played", "loss"), np.mean(rows, axis=0), strict=True))
