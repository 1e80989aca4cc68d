"""What can be asked of the rollout workers: one episode, with its player and all that is done to it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from silver_core.agents.episodes import Episode
from silver_core.agents.forks import Fork
from silver_core.schema.arrays import Rollouts
from silver_core.surrogates import Surrogate

Sight = Callable[[], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Called once before each step of one episode: the observation, memory and found objects that the agent is shown."""
Alteration = Callable[[Episode, int], Sight]
"""Given an episode that has just started, and its seed. It must not change what happens, and is sent to the workers."""
Steer = Callable[[int, np.ndarray], np.ndarray]
"""From the number of steps taken and the player's action to the action that is carried out."""
Override = Callable[[Episode, int], Steer]
"""Given an episode that has just started or been forked, and its seed. It is sent to the workers."""
Branching = Callable[[Rollouts], tuple[int, Override]]
"""From a finished episode to the step at which a second one leaves it, and how. It is sent to the workers."""


def unaltered(episode: Episode, seed: int) -> Sight:
    return lambda: (episode.observation, episode.ram, episode.objects)


class Labelling(NamedTuple):
    """The steps of a surrogate's episode at which the agent's answer is wanted. `Rollouts.labelled` marks them.

    Every step is labelled, whatever was asked, where the agent has to run anyway: for a surrogate that reads its
    features or leaves it a part, and, unless no label is wanted, for a recurrent agent and on vector observations.
    """

    share: float = 1.0
    """Each step's chance, which the episode's seed decides."""
    decisions_only: bool = False
    """Of those, only the steps at which the surrogate has a real choice."""


EVERY_STEP, DECISIONS, NO_STEP = Labelling(), Labelling(decisions_only=True), Labelling(share=0.0)


class EpisodeRequest(NamedTuple):
    """One episode to be played."""

    player: Surrogate | None
    """None is the agent."""
    seed: int
    alteration: Alteration = unaltered
    """With one, the stored features and outputs are those of what the agent was shown. The rewards are true."""
    override: Override | None = None
    """Changes the actions that are carried out, as for a detour."""
    origin: Fork | None = None
    """Play on from a copy of this. Its own episode's seed gives the chance that it had, and any other fresh chance."""
    most_steps: int | None = None
    """Stop after playing this many."""
    labelling: Labelling = EVERY_STEP
    opening: Rollouts | None = None
    """The first steps of the agent's stored episode of this seed, where this one is to go the same way. The agent's
    answers are taken from it for as long as the observations match, unless the agent is recurrent.
    """
    branching: Branching | None = None
    """Gives the request a second episode, which is forked from the first. Only for an agent that `forks_cheaply`."""
