"""The episodes of a flawed copy. They are few, so one worker plays them all in one batch, beside another copy's."""

from collections.abc import Sequence

from silver_core.agents.agent import Agent
from silver_core.agents.arena import play_together
from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.agents.requests import NO_STEP, EpisodeRequest
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol
from silver_core.surrogates import Surrogate

PIXEL_WINDOW, VECTOR_WINDOW = 1_200, 4_000


def window_of(env: EnvSpec) -> int:
    """The step at which each of a copy's episodes is stopped. Returns are compared over this many."""
    return PIXEL_WINDOW if env.pixels else VECTOR_WINDOW


def play_copy(copy: Agent, protocol: PlayProtocol, seeds: Sequence[int], player: Surrogate | None = None) -> Rollouts:
    """One episode for each seed, played in this process by the copy, or by a `player` without it."""
    env = copy.card.env
    requests = [EpisodeRequest(player, seed, most_steps=window_of(env), labelling=NO_STEP) for seed in seeds]
    return Rollouts.join(play_together(copy, env, protocol, requests))


def held_out_of(copy: Agent, protocol: PlayProtocol, seeds: Sequence[int]) -> Rollouts | None:
    """As `play_copy`. None if the environment refuses something that its own agent would never do."""
    try:
        return play_copy(copy, protocol, seeds)
    except EnvironmentFault:
        return None
