"""One rule that a person can repeat: at most three conditions, each in words that hold no number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from silver_core.account.account import Account
from silver_core.account.decisions import Decisions, TreeJudge
from silver_core.account.unused import unused_concepts
from silver_core.concepts import Column, Move
from silver_core.concepts.wording import PlainWords, wording_of
from silver_core.concepts.words import joined, side_words
from silver_core.runs.fidelity import Fidelity
from silver_core.surrogates.base import number_text

MOST_CONDITIONS = 3
MOST_SEARCHED = 5_000
BEAM = 25
OFTEN_RIGHT = 0.6
"""How often a rule must be right in the collected episodes."""
LIFT = 0.15
"""And by how much that must exceed its move's share of all decisions."""
WORTH_A_CONDITION = 1.2
"""A longer rule must get this many times as many decisions right."""
SMALLEST_SHARE = 0.1


def has_figures(words: str) -> bool:
    """Whether a number stands in the words. The digit of a name such as "θ1" is none."""
    return bool(re.search(r"(?<!\w)\d", words))


@dataclass(frozen=True)
class Statement:
    words: str
    column: Column
    threshold: float
    above: bool

    def holds(self, decisions: Decisions) -> np.ndarray:
        return (decisions.column(self.column.name) > np.float32(self.threshold)) == self.above

    @property
    def exactly(self) -> str:
        """What the words mean in numbers. Empty for a flag."""
        if self.column.kind == "flag":
            return ""
        bound = f"{'>' if self.above else '≤'} {number_text(self.threshold)} {self.column.unit}".strip()
        return f"“{self.words}” means {self.column.name} {bound}"


@dataclass(frozen=True)
class PlainRule:
    statements: tuple[Statement, ...]
    move: Move
    share: float
    """Of the held-out decisions, those that it covers."""
    inside: Fidelity
    """How often the agent makes the move where the rule applies."""
    outside: Fidelity
    """And how often it does elsewhere."""

    @property
    def condition(self) -> str:
        return joined([statement.words for statement in self.statements])

    def applies(self, decisions: Decisions) -> np.ndarray:
        return _all_hold(self.statements, decisions)


def _all_hold(statements: Sequence[Statement], decisions: Decisions) -> np.ndarray:
    return np.all([statement.holds(decisions) for statement in statements], axis=0)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _statements(column: Column, values: np.ndarray, wording: PlainWords) -> Iterator[Statement]:
    signs = column.signs or wording.signs.get(column.name)
    if column.kind == "flag":
        yield Statement(column.name, column, 0, True)
        if column.opposite:
            yield Statement(column.opposite, column, 0, False)
    elif signs:
        for words, above in zip(signs, (False, True), strict=True):
            yield Statement(words, column, 0, above)
            side = values[(values > 0) == above]
            if "velocity" in column.name and len(side) and (median := _rounded(np.median(side))):
                yield Statement(f"{words} fast", column, median, above)
    elif column.cuts:
        sides = [(cut.threshold, above) for cut in column.cuts for above in (False, True)]
        worded = [Statement(side_words(column, *side), column, *side) for side in sides]
        yield from (statement for statement in worded if not has_figures(statement.words))
    elif not (column.phrase or column.none or column.cap):
        low, high = map(_rounded, np.quantile(values, [1 / 3, 2 / 3]))
        yield Statement(f"{wording.plain(column.name)} is low", column, low, False)
        yield Statement(f"{wording.plain(column.name)} is high", column, high, True)


def _widest(holds: np.ndarray, concept: np.ndarray, made: np.ndarray) -> tuple[float, tuple[int, ...]]:
    """By beam search, the conjunction that gets the most decisions right, of those that are right often enough.

    Args:
        holds: (decisions, statements): 1 where the statement holds.
        concept: For each statement, its concept. A rule speaks of each concept once.
        made: Whether the agent makes the move at each decision.

    Returns:
        Its worth, and its statements. None of them if there is no such rule.
    """
    needed = max(OFTEN_RIGHT, made.mean() + LIFT)
    best: tuple[float, tuple[int, ...]] = (0.0, ())
    beam: list[tuple[int, ...]] = [()]
    for length in range(MOST_CONDITIONS):
        promise: dict[tuple[int, ...], float] = {}
        for rule in beam:
            covered = holds[:, list(rule)].prod(axis=1)
            sizes, hits = covered @ holds, (covered * made) @ holds
            for added in np.flatnonzero(~np.isin(concept, concept[list(rule)])).tolist():
                longer = tuple(sorted((*rule, added)))
                promise[longer] = hits[added] - made.mean() * sizes[added]
                if hits[added] >= needed * sizes[added]:
                    best = max(best, (hits[added] / WORTH_A_CONDITION**length, longer), key=lambda found: found[0])
        beam = sorted(promise, key=lambda rule: -promise[rule])[:BEAM]
    return best


def _search(account: Account) -> tuple[tuple[Statement, ...], int]:
    """The statements and the move of the best rule in the collected episodes, among concepts that the agent may use."""
    env, collected = account.run.card.env, Decisions(account.concepts, account.run.rollouts)
    unused, wording = unused_concepts(env, account.found.reliance, collected), wording_of(env)
    columns = [column for column in account.concepts.columns if column.name not in unused]
    statements = [one for column in columns for one in _statements(column, collected.column(column.name), wording)]
    if not statements:
        return (), 0
    sample = np.random.default_rng(0).permutation(len(collected))[:MOST_SEARCHED]
    holds = np.column_stack([statement.holds(collected)[sample] for statement in statements]).astype(np.float32)
    concept = np.array([statement.column.name for statement in statements])
    found = [_widest(holds, concept, collected.moves[sample] == move) for move in range(len(account.concepts.moves))]
    move = int(np.argmax([worth for worth, _ in found]))
    return tuple(statements[index] for index in found[move][1]), move


def plain_rule(account: Account) -> PlainRule | None:
    """The rule, chosen in the collected episodes and scored in the held-out ones. None unless it holds up there."""
    statements, move = _search(account)
    if not statements:
        return None
    judge = TreeJudge(account.run, account.concepts)
    covered, moves = _all_hold(statements, judge.decisions), np.full(len(judge.decisions), move)
    share = float(covered[judge.judged.subsets.held_out].mean())
    if not SMALLEST_SHARE <= share < 1:
        return None
    inside, outside = judge.fidelity(moves, covered), judge.fidelity(moves, ~covered)
    elsewhere = outside.by(inside.lead)
    if elsewhere is None or (inside.leading.low or 0) <= max(elsewhere.mean, 0.5):
        return None
    return PlainRule(statements, account.concepts.moves[move], share, inside, outside)
