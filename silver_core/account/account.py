"""An explained run as one whole: its concept tree, rule by rule, beside everything else that was found."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from silver_core.account.decisions import Decisions, TreeJudge
from silver_core.account.records import (
    CLIP,
    FRAMES,
    RULE_FRAMES,
    SILVER_SUFFIX,
    Explained,
    explained,
    explained_path,
)
from silver_core.concepts import Concepts, Move, States, concepts_for
from silver_core.concepts.own import own_name
from silver_core.files.versions import damaged
from silver_core.runs.fidelity import Fidelity, best_of
from silver_core.runs.records import CONCEPT_TREE, ConceptFit, PolicyResult
from silver_core.runs.run import Run
from silver_core.runs.staleness import stale_models
from silver_core.schema.cards import Estimate
from silver_core.surrogates import ConceptTree

EPISODES_SEARCHED = 4
"""A rule's frame comes from the first few episodes if it can, since an episode must be replayed to be drawn."""


@dataclass(frozen=True)
class TreeRule:
    leaf: int
    text: str
    share: float
    """Of the held-out decisions, those that it covers."""
    fidelity: Fidelity | None
    """How often it is right where it applies. None if it covers no held-out decision."""
    row: int | None
    """A held-out decision that it covers and that has a frame."""

    @property
    def agreement(self) -> float | None:
        """Of the held-out decisions that it covers, the share that it gets right."""
        return self.fidelity.held_out.mean if self.fidelity else None


def _candidates(decisions: Decisions, covered: np.ndarray, agreed: np.ndarray) -> np.ndarray:
    """The decisions that may stand for a rule: where the agent follows it with its usual move, if it ever does."""
    if (covered & agreed).any():
        covered = covered & agreed
        covered &= decisions.moves == np.bincount(decisions.moves[covered]).argmax()
    early = covered & (decisions.episode_of_decision < EPISODES_SEARCHED)
    return np.flatnonzero(early if early.any() else covered)


def typical_rows(tree: ConceptTree, held_out: Decisions) -> list[int]:
    """For each rule that covers any, the held-out decision that lies nearest the middle of what it asks about."""
    table = tree.read(held_out.states)
    leaves, agreed = tree.leaf_of(table), held_out.moves_of(tree) == held_out.moves
    rows = []
    for leaf in tree.leaves:
        if len(candidates := _candidates(held_out, leaves == leaf, agreed)):
            values = table[candidates][:, [quantity.feature for quantity in tree.ranges(leaf)]]
            distances = np.abs(values - np.median(values, axis=0)) / (values.std(axis=0) + 1e-9)
            rows.append(int(held_out.rows[candidates[distances.sum(axis=1).argmin()]]))
    return rows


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
    def is_tested(self) -> bool:
        """Whether it is the account in full, with scored ablations and the Shapley values over concepts."""
        return self.found.depth == "full"

    @property
    def decision_fidelity(self) -> Estimate:
        assert self.result.decision_fidelity is not None
        return self.result.decision_fidelity

    @property
    def fidelity(self) -> Fidelity:
        """The concept tree's fidelity."""
        return Fidelity(self.decision_fidelity, self.result.fair)

    @property
    def best_baseline(self) -> str:
        """The name of the best baseline, by the measure of fidelity that is reported first for the tree."""
        return best_of(self.fit.baselines, self.fidelity.lead)

    @cached_property
    def held_out(self) -> Decisions:
        return Decisions(self.concepts, self.run.held_out)

    @cached_property
    def decisions_prepared(self) -> list[int]:
        """The held-out decisions that have Shapley values and a frame: a random sample first, then the replay's."""
        replayed = [row for row, moment in self.found.moments.items() if moment.credit]
        return list(dict.fromkeys([*self.found.examples, *replayed]))

    def move_named(self, name: str) -> Move:
        """The move of this name. If the concepts no longer have it, a bare move that keeps the name."""
        return next((move for move in self.concepts.moves if move.name == name), Move(name, "", name, ()))

    def move_at(self, row: int) -> Move:
        """The agent's move in a held-out state."""
        episodes = self.run.held_out
        return self.concepts.moves[self.concepts.moves_made(States.of(episodes, [row]), episodes.actions[[row]])[0]]

    @cached_property
    def rules(self) -> list[TreeRule]:
        """The tree's rules, the most used first."""
        judge = TreeJudge(self.run, self.concepts)
        asked, held_out = judge.decisions, judge.judged.subsets.held_out
        leaves, moves = self.tree.leaf_of(self.tree.read(asked.states)), asked.moves_of(self.tree)
        drawn = np.isin(asked.rows, typical_rows(self.tree, self.held_out))
        rules = []
        for leaf in self.tree.leaves:
            covered = leaves == leaf
            share = float(covered[held_out].mean())
            fidelity = judge.fidelity(moves, covered) if share else None
            row = next(iter(asked.rows[covered & drawn].tolist()), None)
            rules.append(TreeRule(leaf, self.tree.rule(leaf), share, fidelity, row))
        return sorted(rules, key=lambda rule: -rule.share)

    @cached_property
    def _pictures(self) -> dict[str, bytes]:
        of_moments = self.run.image_archive(FRAMES).everything() if self.found.has_ablations else {}
        return of_moments | self.run.image_archive(RULE_FRAMES).everything()

    def frame(self, row: int | None, altered: bool = False) -> bytes | None:
        """A held-out state's PNG, or its counterfactual's; None where none was drawn."""
        return self._pictures.get(f"{row}{'-altered' * altered}.png")

    def clip(self) -> bytes | None:
        """The opening of the first held-out episode, as MP4; None if the environment draws nothing."""
        return self.run.extra(CLIP).read_bytes() if self.run.extra(CLIP).exists() else None


@lru_cache(2)
def _account(folder: Path, written: tuple[int, ...], own_concepts: str | None, objects: object) -> Account | None:
    run = Run(folder)
    found, fit = explained(run), run.concept_fit
    if found is None or fit is None or found.tree not in (None, fit.recipe):
        return None
    stale = any(name == CONCEPT_TREE or name.endswith(SILVER_SUFFIX) for name in stale_models(run))
    return None if stale else Account(run, found)


def account_of(run: Run) -> Account | None:
    """None until a first account has landed, and once the researcher's concepts no longer give its figures."""
    try:
        files = explained_path(run), run.extra("concept-fit.json"), run.folder / "run.json"
        written = tuple(path.stat().st_mtime_ns for path in files)
    except FileNotFoundError:
        return None
    return _account(run.folder, written, own_name(run.card.env), run.card.env.objects)
