"""Moments at which it clearly matters whether the agent plays on or a fallback takes over.

Each is screened under the chance that its episode had, and then confirmed on fresh seeds. Its reruns stop once the
rest could no longer make the difference clear, which changes no verdict.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product

import numpy as np

from silver_core.agents.episodes import Recording
from silver_core.agents.forks import Fork, forks
from silver_core.agents.play import episode_seeds
from silver_core.agents.requests import NO_STEP, EpisodeRequest
from silver_core.concepts import States
from silver_core.diagnosis.failures import FailureKind, fails, find_failures
from silver_core.diagnosis.outcomes import RERUNS, horizon_of, least_advantage
from silver_core.diagnosis.pushes import CALM_STEPS, pushes
from silver_core.diagnosis.records import Failure
from silver_core.diagnosis.subject import Subject
from silver_core.files.frozen import Frozen
from silver_core.runs.fidelity import unseen
from silver_core.surrogates import Surrogate

EACH_WAY = 12
"""How many moments are sought at which the agent does better, and as many at which the fallback does."""
APART = 45
"""Moments of one episode are at least this many steps apart, so that their clips do not overlap."""
SLOW_LEADS, QUICK_LEADS = (10, 16), (24, 48)
"""How many steps before a failure the fallback is tried."""
SLOW_CANDIDATES, QUICK_CANDIDATES = 192, 400
"""The most moments that are screened each way."""
SLOW_BUDGET, QUICK_BUDGET = 60_000, 2_000_000
"""No further moment is taken up once the forks have played this many steps."""
TRIAL_SHARE = 0.5
"""Of that budget, what the fallbacks share evenly. The one that has found most by then goes on first."""
SCREENED_AT_ONCE, CONFIRMED_AT_ONCE = 16, 4
SETTLING_STEPS = 3
"""The agent has had control again for this long when a clip stops."""
STAGE = "Playing on with the agent and with a fallback"

Player = str | None
"""A fallback's name. None is the agent."""


class Handover(Frozen):
    row: int
    """In the episodes that were examined."""
    agent_failed: int
    fallback_failed: int
    """Of the reruns on fresh seeds."""


@dataclass(eq=False)
class HandoverSearch:
    """Looks in the subject's examined episodes, which were played with `pushing` if `pushed`."""

    subject: Subject
    kinds: Sequence[FailureKind]
    pushed: bool
    studied: Sequence[States]
    """States that people may have been shown with what follows them."""
    fallbacks: Mapping[str, Surrogate]
    _forks: dict[int, Fork] = field(default_factory=dict)
    _failed: dict[tuple[Player, int, int], bool] = field(default_factory=dict)
    """By player, row and seed, so that nothing is played twice. The agent's serve for every fallback."""

    def _distinct(self, rows: Sequence[int]) -> list[int]:
        """Those in live play that repeat no earlier one and no studied one, up to the most that are screened."""
        if not rows:
            return []
        episodes, concepts, states = self.subject.examined, self.subject.concepts, self.subject.states(rows)
        usable = concepts.live(states)
        if concepts.columns:
            usable = usable & unseen(concepts.read(states), [concepts.read(one) for one in self.studied])
        first = {episodes.fingerprints[row]: row for row in np.array(rows)[usable][::-1].tolist()}
        kept = set(first.values())
        most = SLOW_CANDIDATES if self.subject.slow else QUICK_CANDIDATES
        return [row for row in dict.fromkeys(rows) if row in kept][:most]

    def _around_failures(self, failures: Sequence[Failure]) -> tuple[list[int], list[int]]:
        subject, episodes = self.subject, self.subject.examined
        calm = np.arange(len(episodes)) - episodes.offsets[episodes.episode_of_row] > APART
        for failure in failures:
            first = subject.row(failure.episode, failure.counted_at + 1 - horizon_of(subject.env))
            calm[first : subject.row(failure.episode, failure.counted_at) + 1] = False
        leads = SLOW_LEADS if subject.slow else QUICK_LEADS
        risky = [subject.row(failure.episode, failure.step - lead) for lead in leads for failure in failures]
        return risky, np.flatnonzero(calm).tolist()

    def _after_pushes(self, failures: Sequence[Failure]) -> tuple[list[int], list[int]]:
        subject, episodes = self.subject, self.subject.examined
        failing, risky, calm = {(one.episode, one.step) for one in failures}, list[int](), list[int]()
        for episode, (seed, length) in enumerate(zip(episodes.seeds, episodes.lengths, strict=True)):
            for span in (span for span in pushes(seed, length) if span.stop + SETTLING_STEPS < length):
                fails_next = any((episode, step) in failing for step in range(span.stop, span.stop + CALM_STEPS))
                (risky if fails_next else calm).append(subject.row(episode, span.stop + SETTLING_STEPS))
        return risky, calm

    @cached_property
    def _candidates(self) -> tuple[list[int], list[int]]:
        """The rows shortly before a failure, and a random sample of those that no failure follows soon."""
        failures = find_failures(self.kinds, self.subject.concepts, self.subject.examined)
        risky, calm = self._after_pushes(failures) if self.pushed else self._around_failures(failures)
        return self._distinct(risky), self._distinct(np.random.default_rng(0).permutation(calm).tolist())

    def _make_forks(self, rows: Sequence[int]) -> None:
        subject, episodes = self.subject, self.subject.examined
        for episode, own in groupby(sorted(set(rows) - set(self._forks)), episodes.episode_of_row.__getitem__):
            start = int(episodes.offsets[episode])
            steps = [row - start for row in own]
            made = forks(subject.agent, subject.protocol, Recording.of(episodes, episode), steps)
            self._forks |= {start + fork.episode.steps: fork for fork in made}

    def _play(self, player: Player, starts: Sequence[tuple[int, int]]) -> None:
        """Find out whether the player fails from each row, with each seed."""
        model, horizon = self.fallbacks[player] if player else None, horizon_of(self.subject.env)
        new = [(row, seed) for row, seed in starts if (player, row, seed) not in self._failed]
        requests = [
            EpisodeRequest(model, seed, origin=self._forks[row], most_steps=horizon, labelling=NO_STEP)
            for row, seed in new
        ]
        for (row, seed), played in zip(new, self.subject.play(requests, STAGE), strict=True):
            self._failed[player, row, seed] = fails(self.kinds, played)

    def _where(self, rows: Sequence[int], player: Player, failing: bool) -> list[int]:
        """The rows from which the player fails, or those from which it does not, under their episode's chance."""
        self._make_forks(rows)
        starts = [(row, self._forks[row].episode.seed) for row in rows]
        self._play(player, starts)
        return [row for row, seed in starts if self._failed[player, row, seed] == failing]

    def _screened(self, rows: Sequence[int], fallback: str, agent_wins: bool) -> Iterator[int]:
        """The rows from which only one of the two fails. They are screened as they are asked for."""
        for first in range(0, len(rows), SCREENED_AT_ONCE):
            passed = self._where(rows[first : first + SCREENED_AT_ONCE], fallback, failing=agent_wins)
            # With no pushes, the rows were picked by what the agent went on to do.
            yield from self._where(passed, None, failing=not agent_wins) if self.pushed else passed

    def _fresh_seeds(self, row: int) -> list[int]:
        return episode_seeds(self._forks[row].episode.seed, f"handover {row}", RERUNS)

    def _reruns(self, player: Player, row: int) -> list[bool]:
        """Whether it failed in each of those that have been played."""
        keys = [(player, row, seed) for seed in self._fresh_seeds(row)]
        return [self._failed[key] for key in keys if key in self._failed]

    def _can_be_clear(self, row: int, winner: Player, loser: Player) -> bool:
        """Whether the winner would fail clearly less, if all the reruns that are left went its way."""
        upsets = self._reruns(winner, row).count(True) + self._reruns(loser, row).count(False)
        return RERUNS - upsets >= least_advantage(RERUNS)

    def _confirmed(self, rows: Sequence[int], fallback: str, agent_wins: bool) -> list[Handover]:
        winner, loser = (None, fallback) if agent_wins else (fallback, None)
        for count, player in product((RERUNS // 2, RERUNS), (loser, winner)):
            rows = [row for row in rows if self._can_be_clear(row, winner, loser)]
            self._play(player, [(row, seed) for row in rows for seed in self._fresh_seeds(row)[:count]])
        return [
            Handover(
                row=row, agent_failed=sum(self._reruns(None, row)), fallback_failed=sum(self._reruns(fallback, row))
            )
            for row in rows
            if self._can_be_clear(row, winner, loser)
        ]

    def _next_apart(self, rows: Iterator[int], taken: Sequence[Handover], count: int) -> list[int]:
        """Up to `count` more of the rows, which lie apart from one another and from the moments `taken`."""
        episode, chosen = self.subject.examined.episode_of_row, list[int]()
        while len(chosen) < count and (row := next(rows, None)) is not None:
            others = [*chosen, *(moment.row for moment in taken)]
            if all(abs(row - other) >= APART or episode[row] != episode[other] for other in others):
                chosen.append(row)
        return chosen

    def _both_ways(self, fallback: str, steps: float) -> list[Handover]:
        """As many moments that favour the agent as favour the fallback, of which the fewer are always sought next.

        It goes over what is known at no cost, and takes up no further moment once it has played so many `steps`.
        """
        risky, calm = self._candidates
        candidates = {False: self._screened(risky, fallback, False), True: self._screened(calm, fallback, True)}
        lost, won, limit = list[Handover](), list[Handover](), self.subject.steps_played + steps
        while min(len(won), len(lost)) < EACH_WAY and self.subject.steps_played <= limit:
            agent_wins = len(won) < len(lost)
            side = won if agent_wins else lost
            rows = self._next_apart(candidates[agent_wins], [*lost, *won], min(CONFIRMED_AT_ONCE, EACH_WAY - len(side)))
            if not rows:
                break
            side += self._confirmed(rows, fallback, agent_wins)
        return sorted([*lost[: len(won)], *won[: len(lost)]], key=lambda handover: handover.row)

    def best(self) -> tuple[str, list[Handover]]:
        """The name of the fallback that gives the most moments, and those moments. Half favour the agent."""
        if self.subject.slow:
            self._make_forks([row for rows in self._candidates for row in rows])  # one replay of each episode
        budget, found = SLOW_BUDGET if self.subject.slow else QUICK_BUDGET, dict[str, list[Handover]]()
        for name in self.fallbacks:
            found[name] = self._both_ways(name, TRIAL_SHARE * budget / len(self.fallbacks))
            if len(found[name]) == 2 * EACH_WAY:
                return name, found[name]
        for name in sorted(found, key=lambda name: -len(found[name])):
            if (left := budget - self.subject.steps_played) > 0:
                found[name] = max(found[name], self._both_ways(name, left), key=len)
        return max(found.items(), key=lambda one: len(one[1]))
