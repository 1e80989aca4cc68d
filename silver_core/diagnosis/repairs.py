"""Searching for a few rules that, laid over the agent, mend its commonest failures.

Candidates come from the rescues: a condition that marks their moments, and a move or tactic that would have saved the
agent there. They are played on the examined episodes, and the worse ones dropped in turn (successive halving).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import numpy as np

from silver_core.agents.play import EpisodeRequest
from silver_core.concepts import States
from silver_core.diagnosis.failures import FailureKind, fails
from silver_core.diagnosis.records import Repair, Repairs
from silver_core.diagnosis.rescues import Case, reach_for
from silver_core.diagnosis.subject import Subject
from silver_core.distill.subgroups import Conjunction, SubgroupSearch, holds, in_words
from silver_core.schema.arrays import Ending, Rollouts
from silver_core.surrogates import ConceptTree
from silver_core.surrogates.concept_tree import PASS, flags_for_choices, moves_by_choice
from silver_core.surrogates.rules import parse_rules
from silver_core.surrogates.rules.writing import overlay_text

MOST_RULES = 3
LEAST_ADDITION = 0.1
"""A further rule must add this share to the gain of those before it."""
MOST_TESTS = 2
MOST_CHOICES = 10
APPROACHES = 16
STAGE = "Trying repairs"
BREADTHS = (0.2, 0.3)
"""Shares of ordinary steps that a rule is widened to, since the last moment for a rescue may be too late for a rule."""
UNRESCUED_LEADS = (2, 4, 8)
"""The moments that stand for a failure in which no move was found."""


@dataclass(frozen=True)
class Budget:
    choices: int
    """How many moves or tactics the candidates are made from."""
    candidates: int
    episodes: tuple[int, ...]
    """How many each candidate has played by the end of each round."""
    additions: int
    """How many further rules are tried beside the best ones so far."""
    broadest: float
    """Rules that apply at more of the ordinary steps are not tried. A short episode may be all failure, though."""
    window: int | None = None
    """Candidates are compared on this many steps of each episode."""


SLOW = Budget(choices=3, candidates=6, episodes=(3, 6), additions=2, broadest=0.5, window=1_100)
QUICK = Budget(choices=4, candidates=24, episodes=(4, 12, 24), additions=6, broadest=0.9)


@dataclass(frozen=True)
class RepairRule:
    tests: Conjunction
    choice: str
    """A move or a tactic."""
    readiness: float = field(default=1.0, compare=False)
    """At how many of the failures' moments the choice gives a move. One that often passes must be asked first."""


Rules = tuple[RepairRule, ...]


def _moments(subject: Subject, cases: Sequence[Case]) -> tuple[list[int], np.ndarray]:
    """Rows at which a rule could act, and (rows, moves): the moves that would or might save the agent there."""
    moves = np.arange(len(subject.concepts.moves))
    rescued = [(case.failure, case.failure.rescue, case.saving_moves) for case in cases if case.failure.rescue]
    if rescued:
        rows = [subject.row(failure.episode, failure.step - rescue.lead) for failure, rescue, _ in rescued]
        return rows, np.array([np.isin(moves, list(saving)) for *_, saving in rescued])
    rows = [subject.row(case.failure.episode, case.failure.step - lead) for case in cases for lead in UNRESCUED_LEADS]
    own = subject.concepts.moves_made(subject.states(rows), subject.examined.actions[rows])
    return rows, moves != own[:, None]


def _conditions(search: SubgroupSearch, saves: np.ndarray) -> Iterator[Conjunction]:
    """Conditions that mark the chosen moments: the best tests made broad, and the best as they are."""
    singles = search.ranked(saves, 1)
    for single, subgroup in zip(singles, search.ranked(saves, MOST_TESTS), strict=False):
        yield from ((search.loosened(single.tests[0], breadth),) for breadth in BREADTHS)
        yield subgroup.tests


def _failures_left(
    subject: Subject, kinds: Sequence[FailureKind], cases: Sequence[Case], rules: list[RepairRule]
) -> list[int]:
    """For each rule, how many of the first failures still happen when it is laid over the approach to them."""
    reach = reach_for(subject)
    approaches = [(case.approach, case.failure) for case in cases if case.approach][:APPROACHES]
    requests = [
        EpisodeRequest(overlay, origin.episode.seed, origin=origin, most_steps=reach.steps_from(origin, failure))
        for overlay in [_overlay(subject, (rule,)) for rule in rules]
        for origin, failure in approaches
    ]
    failed = [fails(kinds, played) for played in subject.play(requests, STAGE)]
    return np.reshape(failed, (len(rules), len(approaches))).sum(axis=1).astype(int).tolist()


def propose(subject: Subject, kinds: Sequence[FailureKind], cases: Sequence[Case], budget: Budget) -> list[RepairRule]:
    """Candidate rules. The moves and tactics that prevent the most failures take turns to offer one."""
    concepts = subject.concepts
    rows, saving = _moments(subject, cases)
    states = subject.states(rows)
    flags = flags_for_choices(concepts.moves, concepts.tactics)
    picks = moves_by_choice(concepts.read(states, flags), flags, concepts.moves, concepts.tactics)
    saves = {choice: (moves != PASS) & saving[np.arange(len(rows)), moves] for choice, moves in picks.items()}
    search = SubgroupSearch(concepts.columns, concepts.read(states), subject.ordinary)
    offers, everywhere = [], np.ones(len(rows), bool)
    common = list(islice(_conditions(search, everywhere), len(BREADTHS)))
    for choice in sorted(saves, key=lambda choice: -saves[choice].sum())[:MOST_CHOICES]:
        readiness = float(np.mean(picks[choice] != PASS))
        rules = [RepairRule(tests, choice, readiness) for tests in (*common, *_conditions(search, saves[choice]))]
        offers.append([rule for rule in rules if _breadth(subject, (rule,)) <= budget.broadest])
    offers = [offer for offer in offers if offer]
    if len(offers) > budget.choices:
        left = _failures_left(subject, kinds, cases, [offer[0] for offer in offers])
        # Of choices that prevent as many, the one that overrules the agent least comes first.
        order = np.lexsort(([offer[0].readiness for offer in offers], left))
        offers = [offers[index] for index in order[: budget.choices]]
    return list(dict.fromkeys(rule for turn in zip_longest(*offers) for rule in turn if rule))[: budget.candidates]


def _breadth(subject: Subject, rules: Rules) -> float:
    """The share of ordinary steps at which any of the rules applies."""
    applies = [holds(rule.tests, subject.concepts.columns, subject.ordinary) for rule in rules]
    return float(np.any(applies, axis=0).mean())


def _text(subject: Subject, rules: Rules) -> str:
    """Rules with the same condition share a line, where the first choice that applies is taken."""
    lines: dict[Conjunction, list[str]] = {}
    for rule in rules:
        lines.setdefault(rule.tests, []).append(rule.choice)
    return overlay_text(subject.env, subject.concepts, lines)


def _overlay(subject: Subject, rules: Rules) -> ConceptTree:
    return parse_rules(_text(subject, rules), subject.env, over_an_agent=True)


@dataclass(eq=False)
class _Contest:
    subject: Subject
    budget: Budget
    returns: dict[Rules, list[float]] = field(default_factory=dict)
    """Of each candidate, on the first of the examined episodes."""

    def __post_init__(self) -> None:
        examined = self.subject.examined
        self._return_of_a_life = examined.returns.sum() / examined.lives_played.sum()
        self.returns[()] = [self._worth(examined, episode) for episode in range(len(examined.lengths))]

    def _worth(self, played: Rollouts, episode: int) -> float:
        """The return within the window, and what the lives that are left then should add.

        Each counts as much as the agent makes of one, unless the player has all but stopped scoring.
        """
        rewards, lives = (part[played.rows(episode)] for part in (played.rewards, played.lives))
        window = self.budget.window
        if window is None or len(rewards) < window:
            return float(rewards.sum())
        at_this_pace = max(rewards[window // 2 : window].mean(), 0) * window
        return float(rewards[:window].sum() + min(lives[window - 1] * self._return_of_a_life, at_this_pace))

    def _play(self, candidates: Sequence[Rules], episodes: int) -> None:
        seeds = self.subject.examined.seeds[:episodes].tolist()
        overlays = {rules: _overlay(self.subject, rules) for rules in candidates}
        entries = [(rules, seed) for rules in candidates for seed in seeds[len(self.returns.get(rules, [])) :]]
        requests = [EpisodeRequest(overlays[rules], seed, most_steps=self.budget.window) for rules, seed in entries]
        for (rules, _), played in zip(entries, self.subject.play(requests, STAGE), strict=True):
            self.returns.setdefault(rules, []).append(self._worth(played, 0))

    def gain(self, rules: Rules, over: Rules = ()) -> float:
        """The mean gain, less its standard error, so that a candidate is not preferred for being erratic."""
        gains = np.array([own - other for own, other in zip(self.returns[rules], self.returns[over], strict=False)])
        return float(gains.mean() - gains.std() / np.sqrt(len(gains)))

    def winner(self, candidates: Sequence[Rules], rounds: Sequence[int]) -> Rules:
        for episodes in rounds:
            self._play(candidates, episodes)
            candidates = sorted(candidates, key=lambda rules: -self.gain(rules))[: -(-len(candidates) // 3)]
        return candidates[0]

    def best(self, proposed: Sequence[RepairRule]) -> Rules:
        """The best single rule, and then any further ones that add to it. Empty if no rule gains."""
        best = self.winner([(rule,) for rule in proposed], self.budget.episodes)
        if self.gain(best) <= 0:
            return ()
        while len(best) < MOST_RULES:
            others = sorted(set(proposed) - set(best), key=lambda rule: (-self.gain((rule,)), proposed.index(rule)))
            longer = [
                tuple(sorted((*best, rule), key=lambda one: one.readiness))
                for rule in others
                if rule.choice not in {own.choice for own in best}
                and _breadth(self.subject, (*best, rule)) <= self.budget.broadest
            ]
            if not longer:
                break
            extended = self.winner(longer[: self.budget.additions], self.budget.episodes)
            if self.gain(extended, best) <= LEAST_ADDITION * self.gain(best):
                break
            best = extended
        return best


def _in_words(subject: Subject, rule: RepairRule) -> str:
    about = {move.name: move.about for move in subject.concepts.moves}
    return f"If {in_words(rule.tests, subject.concepts.columns)}: {about.get(rule.choice, f'go {rule.choice}')}."


def _reported(subject: Subject, rules: Rules, usual: Rollouts) -> Repair:
    overlay = _overlay(subject, rules)
    most_steps = subject.most_steps(usual)
    requests = [EpisodeRequest(overlay, seed, most_steps=most_steps) for seed in usual.seeds.tolist()]
    played = Rollouts.join(subject.play(requests, "Testing the repair"))
    states = States.of(played)
    taken = subject.env.choice_of(played.executed) if subject.env.continuous else played.executed
    changed = subject.concepts.moves_made(states, taken) != subject.concepts.moves_made(states, played.actions)
    return Repair(
        rules=[_in_words(subject, rule) for rule in rules],
        text=_text(subject, rules),
        result=subject.compared(played.returns, usual.returns),
        cut_short=np.count_nonzero(played.endings == Ending.CUT),
        overridden=changed[subject.concepts.live(states)].mean(),
    )


def search_repairs(subject: Subject, kinds: Sequence[FailureKind], cases: Sequence[Case], usual: Rollouts) -> Repairs:
    """Choose a repair on the examined episodes, and report it on others.

    Args:
        subject: The agent.
        kinds: What counts as a failure.
        cases: Its failures, with any rescues.
        usual: Its episodes on the seeds that the repair is reported on.
    """
    if not subject.concepts.columns:
        return Repairs(skipped=f"Rules need concepts, and {subject.env.title} has none.")
    if not cases:
        return Repairs(skipped="It had no failure to mend.")
    budget = SLOW if subject.slow else QUICK
    proposed = propose(subject, kinds, cases, budget)
    if not proposed:
        return Repairs(skipped="No short condition on its concepts marks the moments before its failures.")
    contest = _Contest(subject, budget)
    best = contest.best(proposed)
    return Repairs(found=[_reported(subject, best, usual)] if best else [], tried=len(contest.returns) - 1)
