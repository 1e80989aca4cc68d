"""How well anything could predict an agent that samples: no model can know the draw."""

import numpy as np

from silver_core.concepts import Concepts, States
from silver_core.phrasing import percent
from silver_core.runs.run import Run
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import AgentCard


def best_decision_fidelity(card: AgentCard, played: Rollouts, concepts: Concepts) -> float | None:
    """The share of decisions that naming the likeliest move gets right, on average. None for a greedy agent."""
    if not card.samples_choices:
        return None
    rows = np.flatnonzero(concepts.decisions(States.of(played)))
    states, by_move = States.of(played, rows), np.zeros((len(rows), len(concepts.moves)))
    for action, chances in enumerate(card.probabilities(played.outputs[rows]).T):
        by_move[np.arange(len(rows)), concepts.moves_made(states, np.full(len(rows), action))] += chances
    return float(by_move.max(axis=1).mean())


def sampling_note(run: Run) -> str | None:
    """What must be known beside the fidelity of this run's surrogates. None for a greedy agent."""
    if run.card.sampling == "controls":
        return f"{run.card.name} samples its controls. Fidelity is to its controls without their noise."
    if (best := run.best_possible_fidelity) is None:
        return None
    return (
        f"{run.card.name} samples its actions, so on average no model could agree with it in more than "
        f"{percent(best)} of held-out states: that is how often it takes its likeliest action."
    )
