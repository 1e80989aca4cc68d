"""The agent under diagnosis, with a count of the steps that it has been made to play."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.play import EpisodeRequest, play_requests
from silver_core.concepts import Concepts, States
from silver_core.diagnosis.records import PairedReturns
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.progress import Progress
from silver_core.schema.return_ranges import return_range
from silver_core.schema.settings import PlayProtocol
from silver_core.stats import mean_interval

MOST_ORDINARY_STATES = 4_000
LONGEST = 2


@dataclass(eq=False)
class Subject:
    """What each part of a diagnosis works with.

    Args:
        agent: The agent.
        protocol: How its run played Atari games.
        concepts: Its environment's. They may have moves alone, and no columns.
        examined: Episodes in which failures are sought and repairs are chosen.
        progress: Told of each stage.
    """

    agent: Agent
    protocol: PlayProtocol
    concepts: Concepts
    examined: Rollouts
    progress: Progress
    steps_played: int = 0

    @property
    def env(self) -> EnvSpec:
        return self.agent.card.env

    @property
    def slow(self) -> bool:
        """Whether a step costs about a millisecond, and not a few hundredths of one."""
        return self.env.pixels or self.env.atari

    def play(
        self,
        requests: Sequence[EpisodeRequest],
        stage: str,
        agent: Agent | None = None,
        protocol: PlayProtocol | None = None,
    ) -> list[Rollouts]:
        """Play the matches, with this agent and protocol unless others are given."""
        if not requests:
            return []
        played = play_requests(agent or self.agent, requests, protocol or self.protocol, partial(self.progress, stage))
        self.steps_played += sum(map(len, played))
        return played

    def most_steps(self, usual: Rollouts) -> int | None:
        """Where to stop an Atari episode, which may never end once the game is easier or the agent safer."""
        return LONGEST * int(usual.lengths.max()) if self.env.atari else None

    def row(self, episode: int, step: int) -> int:
        """The row of the examined episodes, or the episode's first row for a step before its start."""
        return int(self.examined.offsets[episode]) + max(step, 0)

    def states(self, rows: Sequence[int]) -> States:
        return States.of(self.examined, list(rows))

    @cached_property
    def ordinary(self) -> np.ndarray:
        """The concepts of evenly spaced steps of live play."""
        live = np.flatnonzero(self.concepts.live(States.of(self.examined)))
        return self.concepts.read(self.states(live[:: len(live) // MOST_ORDINARY_STATES + 1].tolist()))

    def compared(self, returns: np.ndarray, usual: np.ndarray) -> PairedReturns:
        """Returns beside the `usual` ones on the same seeds."""
        interval = mean_interval(returns, return_range(self.env, returns))
        return PairedReturns(episodes=len(returns), returns=interval, change=mean_interval(returns - usual))
