"""Throwing an agent off course now and then, for one that seldom fails by itself."""

import numpy as np

from silver_core.agents.episodes import Episode
from silver_core.agents.requests import Steer
from silver_core.schema.cards import EnvSpec

SHORTEST_PUSH, LONGEST_PUSH, CALM_STEPS = 3, 40, 50


def pushes(seed: int, steps: int) -> list[range]:
    """The spans of an episode in which a random move is held, with calm between them."""
    rng, spans, start = np.random.default_rng([seed, 1]), [], CALM_STEPS
    while start < steps:
        length = round(np.exp(rng.uniform(np.log(SHORTEST_PUSH), np.log(LONGEST_PUSH))))
        spans.append(range(start, start + length))
        start += length + CALM_STEPS
    return spans


def pushing(env: EnvSpec, steps: int, episode: Episode, seed: int) -> Steer:
    """An override that throws the agent off course at each of its episode's `pushes`."""
    rng = np.random.default_rng([seed, 2])
    held = {step: move for span in pushes(seed, steps) for move in [rng.integers(len(env.choices))] for step in span}
    return lambda step, own: env.carried_out(np.array([held[step]]), own[None])[0] if step in held else own
