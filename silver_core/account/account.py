"""An explained run as one whole: its concept tree, rule by rule, beside everything else that was found."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from silver_core.account.decisions import Decisions
from silver_core.account.records import CLIP, FRAMES, RULE_FRAMES, Explained, explained, explained_path
from silver_core.concepts import Concepts, Move, States, concepts_for
from silver_core.files.versions import damaged
from silver_core.runs.records import CONCEPT_TREE, ConceptFit, PolicyResult
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate
from silver_core.surrogates import ConceptTree

GAMES_SEARCHED = 4
"""A rule's frame comes from the first few games if it can, since a game must be replayed to be drawn."""


@dataclass(frozen=True)
class Rule:
    leaf: int
    text: str
    share: float
    """Of the held-out decisions, those that it covers."""
    agreement: float | None
    """Of those, the ones that it gets right. None if it covers none."""
    row: int | None
    """A held-out decision that it covers and that has a frame."""


@dataclass(frozen=True, eq=False)
class Account:
    run: Run
    found: Explained

    @cached_property
    def concepts(self) -> Concepts:
        return concepts_for(self.run.card.env)

    @cached_property
    def tree(self) -> ConceptTree:
        return ConceptTree.among(self.run.surrogates)[CONCEPT_TREE]

    @cached_property
    def result(self) -> PolicyResult:
        return self.run.results[CONCEPT_TREE]

    @cached_property
    def fit(self) -> ConceptFit:
        fit = self.run.concept_fit
        if fit is None:
            raise damaged(self.run.folder, "its concept tree has no figures")
        return fit

    @property
    def decision_fidelity(self) -> Estimate:
        assert self.result.decision_fidelity is not None
        return self.result.decision_fidelity

    @property
    def best_habit(self) -> tuple[str, Estimate]:
        return max(self.fit.habits.items(), key=lambda habit: habit[1].mean)

    @cached_property
    def held_out(self) -> Decisions:
        return Decisions(self.concepts, self.run.held_out)

    @cached_property
    def decisions_prepared(self) -> list[int]:
        """The held-out decisions that have Shapley values and a frame: a random sample first, then the replay's."""
        replayed = [row for row, moment in self.found.moments.items() if moment.credit]
        return list(dict.fromkeys([*self.found.examples, *replayed]))

    def move_named(self, name: str) -> Move:
        """A move that the concepts no longer have keeps its name, at least."""
        return next((move for move in self.concepts.moves if move.name == name), Move(name, "", name, ()))

    def move_at(self, row: int) -> Move:
        """The agent's move in a held-out state."""
        games = self.run.held_out
        return self.concepts.moves[self.concepts.moves_made(States.of(games, [row]), games.actions[[row]])[0]]

    @cached_property
    def _reached(self) -> tuple[np.ndarray, np.ndarray]:
        """At each held-out decision, the tree's leaf, and whether its move is the agent's."""
        table = self.tree.read(self.held_out.states)
        moves = self.concepts.moves_made(self.held_out.states, self.tree.predict(table))
        return self.tree.leaf_of(table), moves == self.held_out.moves

    def _candidates(self, leaf: int) -> np.ndarray:
        """The decisions that may stand for a rule: where the agent follows it with its usual move, if it ever does."""
        leaves, agreed = self._reached
        chosen = leaves == leaf
        if (chosen & agreed).any():
            chosen &= agreed
            chosen &= self.held_out.moves == np.bincount(self.held_out.moves[chosen]).argmax()
        early = chosen & (self.held_out.game < GAMES_SEARCHED)
        return np.flatnonzero(early if early.any() else chosen)

    def typical_rows(self) -> list[int]:
        """For each rule that covers any, the held-out decision that lies nearest the middle of what it asks about."""
        table = self.tree.read(self.held_out.states)
        rows = []
        for leaf in self.tree.leaves:
            if len(candidates := self._candidates(leaf)):
                values = table[candidates][:, [quantity.feature for quantity in self.tree.ranges(leaf)]]
                distances = np.abs(values - np.median(values, axis=0)) / (values.std(axis=0) + 1e-9)
                rows.append(int(self.held_out.rows[candidates[distances.sum(axis=1).argmin()]]))
        return rows

    @cached_property
    def rules(self) -> list[Rule]:
        """The tree's rules, the most used first."""
        leaves, agreed = self._reached
        drawn = np.isin(self.held_out.rows, self.typical_rows())
        rules = []
        for leaf in self.tree.leaves:
            covered = leaves == leaf
            rows = self.held_out.rows[covered & drawn].tolist()
            agreement = float(agreed[covered].mean()) if covered.any() else None
            rules.append(Rule(leaf, self.tree.rule(leaf), float(covered.mean()), agreement, next(iter(rows), None)))
        return sorted(rules, key=lambda rule: -rule.share)

    @cached_property
    def _pictures(self) -> dict[str, bytes]:
        return self.run.album(FRAMES).everything() | self.run.album(RULE_FRAMES).everything()

    def frame(self, row: int | None, altered: bool = False) -> bytes | None:
        """A held-out state's PNG, or its counterfactual's; None where none was drawn."""
        return self._pictures.get(f"{row}{'-altered' * altered}.png")

    def clip(self) -> bytes | None:
        """The opening of the first held-out game, as MP4; None if the environment draws nothing."""
        return self.run.extra(CLIP).read_bytes() if self.run.extra(CLIP).exists() else None


@lru_cache(2)
def _account(folder: Path, written: tuple[int, ...]) -> Account | None:
    run = Run(folder)
    found = explained(run)
    return Account(run, found) if found else None


def account_of(run: Run) -> Account | None:
    """None until `silver explain` has finished."""
    try:
        written = tuple(path.stat().st_mtime_ns for path in (explained_path(run), run.extra("concept-fit.json")))
    except FileNotFoundError:
        return None
    return _account(run.folder, written)
