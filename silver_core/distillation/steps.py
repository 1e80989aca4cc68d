"""The steps of a distillation that need the agent to play."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.arena import forks_cheaply
from silver_core.agents.detours import plan_detours, play_detours, requests_with_detours
from silver_core.agents.play import EpisodeRequest, episode_seeds, play, play_requests
from silver_core.agents.requests import EVERY_STEP, Labelling
from silver_core.concepts import States, Variables
from silver_core.distill.boundary import cluster_count, find_boundary
from silver_core.distill.dagger import Model
from silver_core.distill.families import Continuous, Discrete, Family
from silver_core.distill.refine import MOST_AGENT_STATES, Labelled, refine
from silver_core.schema.arrays import Attributions, BoundarySet, Evaluation, Rollouts
from silver_core.schema.detours import DetourPlan
from silver_core.schema.progress import Progress
from silver_core.schema.settings import FEWEST_EPISODES, RunSettings, episodes_within
from silver_core.shapley.explain import ExplainedPolicy, explain
from silver_core.surrogates import Labels, Surrogate, Tree

MOST_COLLECTED_STATES = 2_000_000
CHEAP_EPISODES = 4
"""Vector environments play so fast that they get this many times the episodes, and up to as many times the rounds."""
TOLERATED_OVERRUN = 1.5
"""As a multiple of a round's budget."""


class FirstEpisodes(NamedTuple):
    collected: Rollouts
    held_out: Rollouts
    off_route: Rollouts


@dataclass(frozen=True)
class Steps:
    """An agent with a run's settings. Each method computes one stage, and `pipeline` orders and stores them."""

    agent: Agent
    settings: RunSettings
    progress: Progress

    def _report(self, stage: str) -> Callable[[float], None]:
        return partial(self.progress, stage)

    @property
    def effort(self) -> int:
        return 1 if self.agent.card.env.atari else CHEAP_EPISODES

    @property
    def validation_episodes(self) -> int:
        return self.settings.refine.games * self.effort

    @property
    def budgets_rounds(self) -> bool:
        """If so, refining ends with the first model that plays as well as the agent. Only pictures are worth it."""
        return bool(self.settings.budget.refine) and self.agent.card.env.pixels

    def with_leaves(self, leaves: int | None) -> "Steps":
        """The same steps for a tree of another size. None keeps the size."""
        if leaves is None:
            return self
        return replace(self, settings=self.settings.changed(refine=self.settings.refine.changed(leaves=leaves)))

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
        likeliest = self.agent.card.env.choice_of(rollouts.outputs)  # a sampled action would be a noisy label
        return find_boundary(attributions, likeliest, clusters, wanted.points, seed, wanted.band or 0.0)

    def collect(self, begun: Rollouts | None = None) -> Rollouts:
        """Play whole episodes until there are enough states. Batches are sized in advance, so none is cut short.

        Args:
            begun: The first batch, if it is already played.
        """
        wanted, parts, episodes = self.settings.collect, list[Rollouts](), self.settings.collect.games
        played, share = 0, 0.0
        while share < 1:
            seeds = episode_seeds(self.settings.seed, "collect", episodes)[played:]

            def report(part: float, done: float = share) -> None:
                self.progress("Collecting episodes", done + part * (1 - done))

            parts.append(
                begun if begun and not parts else play(self.agent, seeds, self.settings.protocol, None, report)
            )
            states, lives = sum(map(len, parts)), sum(part.lives_played.sum() for part in parts)
            share = min(states / wanted.states, lives / wanted.lives if wanted.lives else 1)
            share = max(share, states / MOST_COLLECTED_STATES)
            played, episodes = episodes, max(episodes + 1, int(np.ceil(episodes / share)))
        return Rollouts.join(parts)

    @property
    def plays_side_by_side(self) -> bool:
        """Whether the run begins with `first_episodes`. Fuller batches change the last bits of some features."""
        return bool(self.settings.budget.collect) and forks_cheaply(self.agent)

    def first_episodes(self) -> FirstEpisodes:
        """Those of `collect`, `held_out` and `off_route`, played side by side and with no step played twice."""
        settings = self.settings
        collected = [
            EpisodeRequest(None, seed) for seed in episode_seeds(settings.seed, "collect", settings.collect.games)
        ]
        branching = requests_with_detours(self.agent.card.env, self.evaluation_seeds(), settings.seed)
        played = play_requests(
            self.agent, [*branching, *collected], settings.protocol, self._report("Playing episodes")
        )
        pairs, begun = played[: len(branching)], Rollouts.join(played[len(branching) :])
        held_out, off_route = (Rollouts.join([pair.episode(number) for pair in pairs]) for number in (0, 1))
        return FirstEpisodes(self.collect(begun), held_out, off_route)

    def explain(self, rollouts: Rollouts, others: Labelled | None, control: int) -> Attributions:
        """Shapley values of the collected states, or of other states against them."""
        card, policy, named = self.agent.card, self.agent.policy, self.settings.shapley.action
        known = Labelled.join([Labelled(rollouts.features, rollouts.outputs), *([others] if others else [])])
        action = card.env.action_called(named) if named else None
        return explain(
            ExplainedPolicy(policy.from_features, card.outputs, policy.as_seen),
            known.states,
            known.outputs,
            self.settings.shapley,
            control if card.env.continuous else action,
            self.settings.seed,
            self._report("Computing Shapley values"),
            newcomers=len(others.states) if others else 0,
        )

    def _most_steps_in_a_round(self, rollouts: Rollouts) -> int | None:
        """Where whole episodes would far overrun a round's budget, they are cut. Their returns are never reported."""
        share = self.settings.budget.refine / self.validation_episodes
        overrun = self.budgets_rounds and rollouts.lengths.mean() > TOLERATED_OVERRUN * share
        return math.ceil(share) if overrun else None

    def refine(
        self,
        rollouts: Rollouts,
        boundary: BoundarySet,
        labels: Labels,
        fit: Callable[[Labelled, Model | None], Model],
        stage: str,
    ) -> Model:
        seeds = episode_seeds(self.settings.seed, "refine", self.validation_episodes)
        most_steps = self._most_steps_in_a_round(rollouts)

        def labelled(episodes: Rollouts) -> Labelled:
            return Labelled(labels.read(States.of(episodes)), episodes.outputs)

        def validate(model: Surrogate) -> tuple[Labelled, float]:
            requests = [EpisodeRequest(model, seed, most_steps=most_steps) for seed in seeds]
            episodes = Rollouts.join(play_requests(self.agent, requests, self.settings.protocol))
            return labelled(episodes), float(episodes.returns.mean())

        visited = labelled(rollouts)
        return refine(
            Labelled(visited.states[boundary.rows], visited.outputs[boundary.rows]),
            visited,
            fit,
            rounds=1 if self.budgets_rounds else self.settings.refine.rounds,
            most_rounds=self.settings.refine.rounds * self.effort,
            goal=float(rollouts.returns_within(most_steps).mean()),
            play=validate,
            rng=np.random.default_rng(self.settings.seed),
            report=self._report(stage),
        )

    def refine_tree(self, rollouts: Rollouts, boundary: BoundarySet, over_variables: bool = False) -> Tree:
        family = self.family(over_variables)
        stage = f"Refining a tree of {self.settings.refine.leaves} leaves"
        return self.refine(rollouts, boundary, family.labels, family.tree, stage)

    def evaluation_seeds(self) -> list[int]:
        return episode_seeds(self.settings.seed, "evaluate", self.settings.episodes)

    def simple_seeds(self, held_out: Rollouts, fewest: int = FEWEST_EPISODES) -> list[int]:
        """The first evaluation seeds, as many as the budget gives a first tree, or a model of the boundary states."""
        cost = self.agent.card.env.step_cost * held_out.lengths.mean()
        count = episodes_within(self.settings.budget.simple, cost, fewest, self.settings.episodes)
        return self.evaluation_seeds()[:count]

    def held_out(self) -> Rollouts:
        report = self._report("Evaluating the agent")
        return play(self.agent, self.evaluation_seeds(), self.settings.protocol, report=report)

    def detour_plan(self, held_out: Rollouts) -> DetourPlan:
        return plan_detours(self.agent.card.env, held_out, self.settings.seed)

    def off_route(self, plan: DetourPlan, held_out: Rollouts | None = None) -> Rollouts:
        """The held-out episodes again, each with its detour. Given them, the agent is asked only from there on."""
        report = self._report("Evaluating the agent after a detour")
        return play_detours(self.agent, self.evaluation_seeds(), plan, self.settings.protocol, report, held_out)

    def evaluate(
        self, entries: Sequence[tuple[Surrogate, Sequence[int]]], stage: str, labelling: Labelling = EVERY_STEP
    ) -> list[Evaluation]:
        """Each surrogate on its seeds. They play side by side, to fill the network's batches."""
        return [Evaluation.of(episodes) for episodes in self.episodes_of(entries, stage, labelling)]

    def episodes_of(
        self, entries: Sequence[tuple[Surrogate, Sequence[int]]], stage: str, labelling: Labelling = EVERY_STEP
    ) -> list[Rollouts]:
        """As `evaluate`, with all their steps."""
        requests = [EpisodeRequest(player, seed, labelling=labelling) for player, seeds in entries for seed in seeds]
        episodes = iter(play_requests(self.agent, requests, self.settings.protocol, self._report(stage)))
        return [Rollouts.join([next(episodes) for _ in seeds]) for _, seeds in entries]
