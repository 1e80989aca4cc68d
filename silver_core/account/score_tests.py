"""Playing an agent's trials under ablations and their placebos, look by look, until every test is settled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from silver_core.account.interventions.changes import Change, Unchanged
from silver_core.account.stopping import Look, looks
from silver_core.account.trials import Trials
from silver_core.agents.agent import Agent
from silver_core.agents.forks import Fork
from silver_core.agents.play import play_requests
from silver_core.schema.progress import Progress
from silver_core.schema.settings import PlayProtocol

PLAYED_AT_ONCE = 64


class ScoreTest(NamedTuple):
    change: Change
    placebo: Change | None
    """Tests may share one, which is then played once. None stands for the unaltered trials."""
    stake: float | None
    """As `Effect.stake`."""


@dataclass(frozen=True, eq=False)
class ScoreTester:
    agent: Agent
    protocol: PlayProtocol
    trials: Trials
    forks: Mapping[int, Fork]
    progress: Progress
    _scores: dict[Change, list[float]] = field(default_factory=lambda: defaultdict(list))

    def _play(self, changes: Sequence[Change], numbers: range) -> None:
        """Trials under several changes are played together, as a network likes batches."""
        together = max(PLAYED_AT_ONCE // len(numbers), 1)
        for first in range(0, len(changes), together):
            done = numbers.start + len(numbers) * first / len(changes)
            self.progress("Playing with things hidden", done / len(self.trials))
            plan = [(change, number) for change in changes[first : first + together] for number in numbers]
            requests = [self.trials.request(number, change, self.forks) for change, number in plan]
            for (change, _), played in zip(plan, play_requests(self.agent, requests, self.protocol), strict=True):
                self._scores[change].append(played.returns.item())

    def settle(self, tests: Sequence[ScoreTest]) -> list[Look]:
        """The look at which each of the tests stopped."""
        env, most = self.agent.card.env, len(self.trials)
        # Episodes that carry over from one to the next cannot be taken up again after a look.
        schedule = looks(most) if env.independent else [most]
        # An environment that never repeats cannot be checked against its stored episodes, so those are played afresh.
        afresh = None if env.repeatable else Unchanged()
        settled: dict[ScoreTest, Look] = {}
        for played, count in zip([0, *schedule], schedule, strict=False):
            going_on = [test for test in tests if test not in settled]
            changes = dict.fromkeys(change for test in going_on for change in (test.change, test.placebo, afresh))
            self._play([change for change in changes if change], range(played, count))
            unaltered = np.array(self._scores[afresh]) if afresh else self.trials.unaltered[:count]
            for test in going_on:
                placebo = np.array(self._scores[test.placebo]) if test.placebo else unaltered
                look = Look(np.array(self._scores[test.change]), placebo, unaltered, schedule, test.stake)
                if look.is_settled:
                    settled[test] = look
        return [settled[test] for test in tests]
