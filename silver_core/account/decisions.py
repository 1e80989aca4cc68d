"""Stored episodes read in concepts: what the agent did where it had a choice, and how often a model does the same."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from silver_core.account.records import NEW_DECISIONS, NewDecisions
from silver_core.concepts import Concepts, States, concepts_for
from silver_core.distill.regrets import move_regrets
from silver_core.errors import SilverError
from silver_core.runs.fidelity import Fidelity, Subsets, critical, unseen
from silver_core.runs.run import Run
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import AgentCard
from silver_core.schema.detours import beside_held_out
from silver_core.stats import ratio_interval
from silver_core.surrogates import Surrogate


def concepts_of(card: AgentCard) -> Concepts:
    """The concepts of the agent's environment, if they can be read from its stored episodes."""
    concepts = concepts_for(card.env)
    if not (card.env.pixels or card.stores_observations) and card.feature_names != card.env.observation_names:
        raise SilverError(
            f"{card.name} was given features of its own, so its runs keep no observations to read concepts from. "
            "Wrap it again without `features`."
        )
    return concepts


def check_decisions(card: AgentCard, concepts: Concepts, *counts: int) -> None:
    """Refuse an agent that makes no decision in one of its sets of episodes."""
    if not all(counts):
        raise SilverError(f"{card.name} reaches no {concepts.decision} in its episodes, so there is nothing to fit.")


@dataclass(frozen=True, eq=False)
class Decisions:
    """Every array has one entry a decision."""

    concepts: Concepts
    episodes: Rollouts

    @cached_property
    def rows(self) -> np.ndarray:
        """Each decision's row in the episodes."""
        return np.flatnonzero(self.concepts.decisions(States.of(self.episodes)))

    @cached_property
    def states(self) -> States:
        return States.of(self.episodes, self.rows)

    @cached_property
    def table(self) -> np.ndarray:
        """The value of every concept."""
        return self.concepts.read(self.states)

    @cached_property
    def moves(self) -> np.ndarray:
        return self.concepts.moves_made(self.states, self.episodes.actions[self.rows])

    @property
    def episode_of_decision(self) -> np.ndarray:
        return self.episodes.episode_of_row[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, concept: str) -> np.ndarray:
        return self.table[:, self.concepts.names.index(self.concepts.column(concept).name)]

    def moves_of(self, model: Surrogate) -> np.ndarray:
        """The move that the model makes at each."""
        return self.concepts.moves_made(self.states, model.act(self.states))


@dataclass(frozen=True, eq=False)
class EvaluationDecisions:
    """The decisions on which predictors of the agent's move are judged: the held-out ones, and those of detours."""

    decisions: Decisions
    subsets: Subsets
    held_out_episodes: int

    @classmethod
    def of(cls, run: Run, concepts: Concepts) -> Self:
        episodes, held_out, off_route = beside_held_out(run.held_out, run.off_route)
        decisions = Decisions(concepts, episodes)
        rows, env = decisions.rows, run.card.env
        ranked = held_out[rows] & (not env.continuous)  # controls rank no choices
        regrets = move_regrets(concepts, decisions.states, env.scores_of(episodes.outputs[rows]))
        subsets = Subsets(decisions.episode_of_decision, held_out[rows], off_route[rows], critical(-regrets, ranked))
        return cls(decisions, subsets, len(run.held_out.lengths))

    def new_beside(self, *known: np.ndarray) -> np.ndarray:
        """For each decision, whether no row of these tables of concepts has the same values."""
        return unseen(self.decisions.table, known)

    def fidelity(self, predicted: np.ndarray, new: np.ndarray, among: np.ndarray | None = None) -> Fidelity:
        """How often a predictor names the agent's move.

        Args:
            predicted: Its move at each decision.
            new: Whether each decision is new to it.
            among: Count only these decisions, of which at least one is held-out.
        """
        agreed = predicted == self.decisions.moves
        subsets = self.subsets if among is None else self.subsets.within(among)
        per_episode = partial(np.bincount, subsets.episode[subsets.held_out], minlength=self.held_out_episodes)
        held_out = ratio_interval(per_episode(agreed[subsets.held_out]), per_episode())
        return Fidelity(held_out, subsets.fidelity(lambda chosen: agreed[chosen], new))


@dataclass(frozen=True, eq=False)
class TreeJudge:
    """Judges moves on the very decisions on which a run's concept tree was, with the same ones counted as new."""

    run: Run
    concepts: Concepts

    @cached_property
    def judged(self) -> EvaluationDecisions:
        return EvaluationDecisions.of(self.run, self.concepts)

    @property
    def decisions(self) -> Decisions:
        return self.judged.decisions

    @cached_property
    def _new(self) -> np.ndarray | None:
        """None for a tree that was stored without them."""
        path = self.run.extra(NEW_DECISIONS)
        return np.isin(self.decisions.rows, NewDecisions.load(path).rows) if path.exists() else None

    def fidelity(self, predicted: np.ndarray, among: np.ndarray | None = None) -> Fidelity:
        """As `EvaluationDecisions.fidelity`."""
        if self._new is None:
            return Fidelity(self.judged.fidelity(predicted, np.zeros(len(predicted), bool), among).held_out, None)
        return self.judged.fidelity(predicted, self._new, among)
