"""On-manifold Shapley values over concepts, with cohorts that stay large enough to attribute little to noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from silver_core.account.columns import concept_importances
from silver_core.account.decisions import Decisions
from silver_core.account.records import Player
from silver_core.schema.arrays import Attributions
from silver_core.schema.settings import RunSettings
from silver_core.shapley.cohort import bin_codes, policy_values, sample_rows
from silver_core.shapley.noise import noise_share

MOST_PLAYERS = 8
"""With more concepts than this, the players are their groups; with more groups, the least important become one."""
MOST_NOISE = 0.1
FEWEST_PLAYERS = 3
BINS = (4, 3, 2)
MOST_CELLS = 64
SMALLEST_CELL = 0.004
LEAST_GAIN = 0.001
"""The least fall in Gini impurity for a split, so that a group that hardly predicts the move keeps few cells."""


Members = dict[str, tuple[int, ...]]
"""Each player's columns."""


def _tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(
        max_leaf_nodes=MOST_CELLS, min_samples_leaf=SMALLEST_CELL, min_impurity_decrease=LEAST_GAIN, random_state=0
    )


def _members(decisions: Decisions) -> Members:
    concepts = decisions.concepts
    if len(concepts.names) <= MOST_PLAYERS:
        return {name: (column,) for column, name in enumerate(concepts.names)}
    groups = concepts.groups
    if len(groups) <= MOST_PLAYERS:
        return groups
    weights = concept_importances(decisions)
    ranked = sorted(groups, key=lambda name: -weights[list(groups[name])].sum())
    rest = tuple(column for name in ranked[MOST_PLAYERS - 1 :] for column in groups[name])
    return {name: groups[name] for name in ranked[: MOST_PLAYERS - 1]} | {"everything else": rest}


def _cells(values: np.ndarray, moves: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cell, and the columns from the most important down. The rows beyond `moves` take no part in the fit.

    One concept is cut at its quantiles. A group is cut by a small tree that predicts the move from that group alone.
    """
    if values.shape[1] == 1:
        fitted = (np.arange(len(values)) < len(moves)).astype(float)
        return bin_codes(values, bins, fitted)[:, 0], np.array([0])
    tree = _tree().fit(values[: len(moves)], moves)
    codes = np.unique(tree.apply(values), return_inverse=True)[1]
    return codes.astype(np.uint8), np.argsort(-tree.feature_importances_, kind="stable")


@dataclass(frozen=True, eq=False)
class ConceptShapley:
    """Shapley values over concepts. Each array holds the collected decisions first, and then the held-out ones."""

    settings: RunSettings
    players: tuple[Player, ...]
    codes: np.ndarray
    moves: np.ndarray
    collected: np.ndarray
    """The rows of the collected decisions in their episodes."""
    bins: int

    @classmethod
    def among(
        cls, members: Members, bins: int, collected: Decisions, held_out: Decisions, settings: RunSettings
    ) -> Self:
        table = np.vstack([collected.table, held_out.table])
        players, codes = [], []
        for name, columns in members.items():
            code, order = _cells(table[:, columns], collected.moves, bins)
            names = [collected.concepts.names[columns[place]] for place in order]
            players.append(Player(name=name, concepts=names, cells=len(np.unique(code))))
            codes.append(code)
        moves = np.concatenate([collected.moves, held_out.moves])
        return cls(settings, tuple(players), np.column_stack(codes), moves, collected.rows, bins)

    @property
    def target(self) -> str:
        """Use the move's probability for grouped concepts: its index inflates the attribution of noise by half."""
        grouped = any(len(player.concepts) > 1 for player in self.players)
        return "probability" if grouped else self.settings.shapley.target

    def _targets(self, target: str) -> tuple[np.ndarray, np.ndarray]:
        """The move's index (Eq. 2), or the chance of the move that was made (Eq. 3)."""
        if target == "index":
            return self.moves[:, None].astype(float), np.zeros(len(self.moves), int)
        return np.eye(self.moves.max() + 1)[self.moves], self.moves

    def _values(self, rows: np.ndarray, target: str) -> Attributions:
        rng = np.random.default_rng(self.settings.seed)
        reference = sample_rows(len(self.collected), self.settings.shapley.reference, rng)
        targets, chosen = self._targets(target)
        values, base, errors = policy_values(self.codes, targets, chosen, rows, reference, self.settings.seed)
        return Attributions(rows, values, base, targets[rows, chosen[rows]], errors, "on-manifold", target)

    def overall(self) -> Attributions:
        """The values of a sample of the collected decisions. Its `rows` number the decisions, not the steps."""
        rng = np.random.default_rng([self.settings.seed, 1])
        rows = sample_rows(len(self.collected), self.settings.shapley.explained, rng)
        return self._values(rows, self.target)

    def of_held_out(self, decisions: np.ndarray) -> Attributions:
        """The values of the probability of the move that was made, at the held-out decisions with these numbers."""
        return self._values(len(self.collected) + decisions, "probability")

    def noise_share(self) -> float:
        known, shapley = slice(len(self.collected)), self.settings.shapley
        targets, chosen = self._targets(self.target)
        return noise_share(
            self.codes[known], targets[known], chosen[known], self.bins, shapley.reference, self.settings.seed
        )


def _merged(members: Members, decisions: Decisions) -> Members:
    """One player fewer: the two that together predict the move best become one, as place and heading might."""

    def skill(pair: tuple[str, str]) -> float:
        values, even = decisions.table[:, members[pair[0]] + members[pair[1]]], np.arange(len(decisions)) % 2 == 0
        return float(_tree().fit(values[even], decisions.moves[even]).score(values[~even], decisions.moves[~even]))

    first, second = max(combinations(members, 2), key=skill)
    others = {name: columns for name, columns in members.items() if name not in (first, second)}
    return {f"{first} + {second}": members[first] + members[second]} | others


def _coarser(collected: Decisions) -> Iterator[tuple[Members, int]]:
    """Players and bins, with ever larger cohorts: first by fewer bins, and then by fewer players."""
    members = _members(collected)
    for bins in BINS:
        yield members, bins
    while len(members) > FEWEST_PLAYERS:
        members = _merged(members, collected)
        yield members, BINS[-1]


def attribute_to_concepts(
    collected: Decisions, held_out: Decisions, settings: RunSettings
) -> tuple[ConceptShapley, Attributions, float]:
    """Attribute the agent's moves to its concepts by Shapley values.

    Cohorts are made coarser until pure noise gets less than `MOST_NOISE` of the top player's importance. If it never
    does, the cohorts that gave noise least are used.

    Args:
        collected: The decisions that cohorts are drawn from.
        held_out: Decisions that can be explained later, against the collected ones.
        settings: The run's.

    Returns:
        The cohorts, the values of the collected decisions, and the share that noise gets.
    """
    tried = []
    for members, bins in _coarser(collected):
        attribution = ConceptShapley.among(members, bins, collected, held_out, settings)
        overall, noise = attribution.overall(), attribution.noise_share()
        importance = np.abs(overall.values).mean(axis=0)
        of_top = noise * importance.sum() / (importance.max() or 1)
        tried.append((of_top, (attribution, overall, noise)))
        if of_top < MOST_NOISE:
            break
    return min(tried, key=lambda attempt: attempt[0])[1]
