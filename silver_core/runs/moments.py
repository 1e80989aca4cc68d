"""Which of a run's held-out states are worth showing to a person, and from which episodes."""

from collections.abc import Sequence

import numpy as np

from silver_core.concepts import States, concepts_for, has_concepts
from silver_core.runs.run import Run

MOST_EXAMPLE_EPISODES = 4
DYING_STEPS = 30
"""Two seconds of Atari. The count of lives often falls only after the animation."""


def example_episodes(run: Run) -> range:
    """The first episodes. What people study comes from these, and what they are tested on from the others."""
    return range(max(1, min(MOST_EXAMPLE_EPISODES, len(run.held_out.lengths) // 2)))


def _before_a_death(run: Run) -> np.ndarray:
    episodes = run.held_out
    ends = np.flatnonzero(np.diff(episodes.lives) < 0) + 1
    dying = np.zeros(len(episodes), bool)
    for end in [*ends, *episodes.offsets[1:]] if episodes.lives.any() else []:
        dying[max(0, end - DYING_STEPS) : end] = True
    return dying


def _distinct(run: Run, rows: np.ndarray) -> np.ndarray:
    return np.sort(rows[np.unique(run.held_out.fingerprints[rows], return_index=True)[1]])


def _rows_of(run: Run, episodes: Sequence[int]) -> np.ndarray:
    return np.flatnonzero(np.isin(run.held_out.episode_of_row, episodes))


def live_rows(run: Run, episodes: Sequence[int]) -> np.ndarray:
    """The distinct states of these episodes in which play is on: not a death's animation, or a pause."""
    rows = _rows_of(run, episodes)
    if has_concepts(run.card.env):
        return _distinct(run, rows[concepts_for(run.card.env).live(States.of(run.held_out, rows))])
    return _distinct(run, rows[~_before_a_death(run)[rows]])


def decision_rows(run: Run, episodes: Sequence[int]) -> np.ndarray:
    """Those at which there is a real choice, and the agent makes one of the possible moves."""
    rows = live_rows(run, episodes)
    if not has_concepts(run.card.env) or not len(rows):
        return rows
    concepts, states = concepts_for(run.card.env), States.of(run.held_out, rows)
    made = concepts.moves_made(states, run.held_out.actions[rows])
    return rows[concepts.decisions(states) & concepts.possible(states)[np.arange(len(rows)), made]]
