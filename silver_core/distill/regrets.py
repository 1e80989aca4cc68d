"""What an agent would give up by each move, judging by its own Q-values or logits."""

import numpy as np

from silver_core.concepts import Concepts, States


def move_regrets(concepts: Concepts, states: States, outputs: np.ndarray) -> np.ndarray:
    """(states, moves): how far the best action that makes each move lies below the best of all.

    A move that no action makes has the regret of the worst action.
    """
    given_up = outputs.max(axis=1, keepdims=True) - outputs
    regrets = np.repeat(given_up.max(axis=1, keepdims=True), len(concepts.moves), axis=1)
    for action in range(outputs.shape[1]):
        made = concepts.moves_made(states, np.full(len(outputs), action))
        np.minimum.at(regrets, (np.arange(len(outputs)), made), given_up[:, action])
    return regrets
