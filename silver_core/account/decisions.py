"""Stored games read in concepts: what the agent did where it had a choice, and how often a model does the same."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from silver_core.concepts import Concepts, States
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import Estimate
from silver_core.stats import ratio_interval
from silver_core.surrogates import Surrogate


@dataclass(frozen=True, eq=False)
class Decisions:
    """Every array has one entry a decision."""

    concepts: Concepts
    games: Rollouts

    @cached_property
    def rows(self) -> np.ndarray:
        """Each decision's row in the games."""
        return np.flatnonzero(self.concepts.decisions(States.of(self.games)))

    @cached_property
    def states(self) -> States:
        return States.of(self.games, self.rows)

    @cached_property
    def table(self) -> np.ndarray:
        """The value of every concept."""
        return self.concepts.read(self.states)

    @cached_property
    def moves(self) -> np.ndarray:
        return self.concepts.moves_made(self.states, self.games.actions[self.rows])

    @property
    def game(self) -> np.ndarray:
        return self.games.games[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, concept: str) -> np.ndarray:
        return self.table[:, self.concepts.names.index(self.concepts.column(concept).name)]

    def fidelity(self, predicted: np.ndarray) -> Estimate:
        """The share of decisions at which the `predicted` move is the agent's, with its interval across games."""
        per_game = partial(np.bincount, self.game, minlength=len(self.games.lengths))
        return ratio_interval(per_game(predicted == self.moves), per_game())


def agreement(concepts: Concepts, games: Rollouts, moves: np.ndarray) -> Estimate:
    """`moves` has one for each of the games' decisions. The interval is across games."""
    return Decisions(concepts, games).fidelity(moves)


def decision_fidelity(model: Surrogate, concepts: Concepts, games: Rollouts) -> Estimate:
    """The share of the agent's decisions in these games at which the model makes the same move."""
    states = States.of(games)
    states = states[concepts.decisions(states)]
    return agreement(concepts, games, concepts.moves_made(states, model.act(states)))
