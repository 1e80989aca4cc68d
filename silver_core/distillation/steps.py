"""The steps of a distillation that need the agent to play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.play import Match, game_seeds, play, play_matches
from silver_core.concepts import States, Variables
from silver_core.distill.boundary import cluster_count, find_boundary
from silver_core.distill.families import Continuous, Discrete, Family
from silver_core.distill.refine import MOST_AGENT_STATES, Labelled, Model, refine
from silver_core.runs.records import PolicyResult
from silver_core.schema.arrays import Attributions, BoundarySet, Evaluation, Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.progress import Progress
from silver_core.schema.return_ranges import return_range
from silver_core.schema.settings import RunSettings
from silver_core.shapley.explain import Subject, explain
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Labels, Surrogate, Tree

MOST_COLLECTED_STATES = 2_000_000
CHEAP_GAMES = 4
"""Vector environments play so fast that they get this many times the games, and up to as many times the rounds."""


@dataclass(frozen=True)
class Steps:
    agent: Agent
    settings: RunSettings
    progress: Progress

    def _report(self, stage: str) -> Callable[[float], None]:
        return partial(self.progress, stage)

    @property
    def effort(self) -> int:
        return 1 if self.agent.card.env.atari else CHEAP_GAMES

    @property
    def validation_games(self) -> int:
        return self.settings.refine.games * self.effort

    def labels(self, over_variables: bool = False) -> Labels:
        card = self.agent.card
        labels = Labels(features=card.feature_names, actions=card.env.choices, agent_digest=card.digest)
        if over_variables and card.env.rom:
            variables = Variables(card.env.rom)
            return labels.changed(features=variables.names, flags=variables.flags, source="variables", rom=card.env.rom)
        return labels

    def family(self, over_variables: bool = False) -> Family:
        labels = self.labels(over_variables)
        controls = self.agent.card.env.controls
        return Continuous(labels, self.settings, controls) if controls else Discrete(labels, self.settings)

    def sample(self, rollouts: Rollouts) -> Labelled:
        """The agent's own states, as many as a tree is fitted to."""
        rng = np.random.default_rng(self.settings.seed)
        return Labelled(rollouts.features, rollouts.outputs).sample(MOST_AGENT_STATES, rng)

    def boundary(self, rollouts: Rollouts, attributions: Attributions, seed: int) -> BoundarySet:
        wanted = self.settings.boundary
        clusters = cluster_count(rollouts, self.agent.card.env.choices, wanted)
        return find_boundary(attributions, rollouts.actions, clusters, wanted.points, seed, wanted.band or 0.0)

    def collect(self) -> Rollouts:
        """Whole games, each batch sized beforehand, so that short games are not favoured."""
        wanted, parts, games = self.settings.collect, list[Rollouts](), self.settings.collect.games
        played, share = 0, 0.0
        while share < 1:
            seeds = game_seeds(self.settings.seed, "collect", games)[played:]

            def report(part: float, done: float = share) -> None:
                self.progress("Collecting games", done + part * (1 - done))

            parts.append(play(self.agent, seeds, self.settings.protocol, report=report))
            states, lives = sum(map(len, parts)), sum(part.lives_played.sum() for part in parts)
            share = min(states / wanted.states, lives / wanted.lives if wanted.lives else 1)
            share = max(share, states / MOST_COLLECTED_STATES)
            played, games = games, max(games + 1, int(np.ceil(games / share)))
        return Rollouts.join(parts)

    def explain(self, rollouts: Rollouts, others: Labelled | None, control: int) -> Attributions:
        """Shapley values of the collected states, or of other states against them."""
        card, policy, named = self.agent.card, self.agent.policy, self.settings.shapley.action
        known = Labelled.join([Labelled(rollouts.features, rollouts.outputs), *([others] if others else [])])
        action = card.env.action_called(named) if named else None
        return explain(
            Subject(policy.from_features, card.outputs, policy.as_seen),
            known.states,
            known.outputs,
            self.settings.shapley,
            control if card.env.continuous else action,
            self.settings.seed,
            self._report("Computing Shapley values"),
            newcomers=len(others.states) if others else 0,
        )

    def refine(
        self,
        rollouts: Rollouts,
        boundary: BoundarySet,
        labels: Labels,
        fit: Callable[[Labelled, Model | None], Model],
        stage: str,
    ) -> Model:
        seeds = game_seeds(self.settings.seed, "refine", self.validation_games)

        def labelled(games: Rollouts) -> Labelled:
            return Labelled(labels.read(States.of(games)), games.outputs)

        def validate(model: Surrogate) -> tuple[Labelled, float]:
            games = play(self.agent, seeds, self.settings.protocol, model)
            return labelled(games), float(games.returns.mean())

        visited = labelled(rollouts)
        return refine(
            Labelled(visited.states[boundary.rows], visited.outputs[boundary.rows]),
            visited,
            fit,
            rounds=self.settings.refine.rounds,
            most_rounds=self.settings.refine.rounds * self.effort,
            goal=float(rollouts.returns.mean()),
            play=validate,
            rng=np.random.default_rng(self.settings.seed),
            report=self._report(stage),
        )

    def refine_tree(self, rollouts: Rollouts, boundary: BoundarySet, over_variables: bool = False) -> Tree:
        family = self.family(over_variables)
        stage = f"Refining a tree of {self.settings.refine.leaves} leaves"
        return self.refine(rollouts, boundary, family.labels, family.tree, stage)

    def evaluation_seeds(self) -> list[int]:
        return game_seeds(self.settings.seed, "evaluate", self.settings.episodes)

    def held_out(self) -> Rollouts:
        report = self._report("Evaluating the agent")
        return play(self.agent, self.evaluation_seeds(), self.settings.protocol, report=report)

    def evaluate(self, entries: Sequence[tuple[Surrogate, Sequence[int]]], stage: str) -> list[Evaluation]:
        """Each surrogate on its seeds. They play side by side, to fill the network's batches."""
        matches = [Match(surrogate, seed) for surrogate, seeds in entries for seed in seeds]
        games = iter(play_matches(self.agent, matches, self.settings.protocol, self._report(stage)))
        return [Evaluation.of(Rollouts.join([next(games) for _ in seeds])) for _, seeds in entries]


def agreement_per_game(surrogate: Surrogate, held_out: Rollouts) -> np.ndarray:
    states = States.of(held_out)
    acts = surrogate.act(states)
    return held_out.per_game(held_out.agreement(acts) if acts.ndim > 1 else surrogate.agrees(states, held_out.actions))


def fidelity_range(env: EnvSpec) -> tuple[float, float]:
    """R² has no lower limit."""
    return -np.inf if env.continuous else 0, 1


def policy_result(
    env: EnvSpec, played: Evaluation, held_out: Rollouts, surrogate: Surrogate | None = None
) -> PolicyResult:
    clipped_each_life = played.clipped_returns / played.lives
    result = PolicyResult(
        returns=mean_interval(played.returns, return_range(env, played.returns)),
        clipped_per_life=ratio_interval(played.clipped_returns, played.lives, return_range(env, clipped_each_life)),
    )
    if surrogate is None:
        return result
    return result.changed(
        size=surrogate.size,
        of_controls=env.continuous and not surrogate.names_moves,
        fidelity=ratio_interval(agreement_per_game(surrogate, held_out), held_out.lengths, fidelity_range(env)),
        own_fidelity=ratio_interval(played.agreed, played.lengths, fidelity_range(env)),
        return_difference=mean_interval(played.returns - held_out.returns),
    )
