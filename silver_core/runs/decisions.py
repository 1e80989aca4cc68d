"""Decision fidelity: agreement with the agent on the move, at the decisions of its games."""

from functools import partial

import numpy as np

from silver_core.concepts import Concepts, States
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import Estimate
from silver_core.stats import ratio_interval
from silver_core.surrogates import Surrogate


def agreement(concepts: Concepts, games: Rollouts, moves: np.ndarray) -> Estimate:
    """`moves` has one for each of the games' decisions. The interval is across games."""
    states = States.of(games)
    rows = np.flatnonzero(concepts.decisions(states))
    agreed = moves == concepts.moves_made(states[rows], games.actions[rows])
    per_game = partial(np.bincount, games.games[rows], minlength=len(games.lengths))
    return ratio_interval(per_game(agreed), per_game())


def decision_fidelity(model: Surrogate, concepts: Concepts, games: Rollouts) -> Estimate:
    """The share of the agent's decisions in these games at which the model makes the same move."""
    states = States.of(games)
    states = states[concepts.decisions(states)]
    return agreement(concepts, games, concepts.moves_made(states, model.act(states)))
