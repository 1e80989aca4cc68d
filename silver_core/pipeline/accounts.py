"""The steps that every depth of account shares: its decisions, its tested moments, and storing it with its tree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from silver_core.account import moments
from silver_core.account.account import typical_rows
from silver_core.account.attribution import ConceptShapley
from silver_core.account.concept_tree import fit_tree, tree_recipe
from silver_core.account.decisions import Decisions, EvaluationDecisions, check_decisions, concepts_of
from silver_core.account.interventions.found_occlusion import FoundOccluder
from silver_core.account.interventions.occlusion import Occluder
from silver_core.account.interventions.replayed_states import ReplayedState
from silver_core.account.policy_map import draw_up_map
from silver_core.account.records import Ablations, Depth, Explained, explained, explained_path
from silver_core.account.unused import unused_concepts
from silver_core.concepts import Concepts, States
from silver_core.distillation.steps import Steps
from silver_core.runs.records import CONCEPT_TREE
from silver_core.runs.run import Run
from silver_core.schema.arrays import Rollouts
from silver_core.surrogates import ConceptTree


@dataclass(frozen=True, eq=False)
class AccountMaker:
    run: Run
    steps: Steps
    episodes: Rollouts
    """Those that the map and the Shapley values are drawn from."""

    def __post_init__(self) -> None:
        check_decisions(self.run.card, self.concepts, len(self.collected), len(self.held_out))

    @cached_property
    def concepts(self) -> Concepts:
        return concepts_of(self.run.card)

    @cached_property
    def collected(self) -> Decisions:
        return Decisions(self.concepts, self.episodes)

    @cached_property
    def held_out(self) -> Decisions:
        return Decisions(self.concepts, self.run.held_out)

    @cached_property
    def judged(self) -> EvaluationDecisions:
        return EvaluationDecisions.of(self.run, self.concepts)

    def occluder(self, seen: Sequence[ReplayedState]) -> Occluder | None:
        """What paints objects out of the screens of these moments. None for an environment without pictures."""
        env = self.run.card.env
        if not env.pixels:
            return None
        live = self.concepts.live(States.of(self.run.held_out, [replayed.row for replayed in seen]))
        screens = [replayed.screens[-1] for replayed, on in zip(seen, live, strict=True) if on]
        return FoundOccluder.of(env.objects, screens) if env.objects else Occluder.learn(self.concepts, screens)

    def _unused(self, ablations: Ablations) -> Collection[str]:
        return unused_concepts(self.run.card.env, ablations, self.collected)

    def mapped(self, key: str, depth: Depth, ablations: Ablations) -> Explained:
        """An account with its map, which heeds the `ablations`. `key` is a digest of what made it."""
        policy_map = draw_up_map(self.collected, self.judged, self._unused(ablations))
        moves = [move.name for move in self.concepts.moves]
        return Explained(key=key, depth=depth, moves=moves, reliance=ablations, policy_map=policy_map)

    def with_moments(
        self, found: Explained, seen: Sequence[ReplayedState], attribution: ConceptShapley, occluder: Occluder | None
    ) -> Explained:
        """With the Shapley values and a counterfactual at each of the moments `seen`."""
        editor = moments.editor_for(self.run, self.steps.agent, self.collected, occluder)
        prepared = moments.prepare_moments(self.run, seen, self.held_out, attribution, editor, self.steps.progress)
        return found.changed(players=attribution.players, moments=prepared)

    def store(self, found: Explained) -> None:
        """Fit the tree, which heeds the ablations, unless the run has this very one. Then keep the account.

        All that is slow comes first, so that an earlier account stays in view until this one replaces it.
        """
        run, unused, first = self.run, self._unused(found.reliance), found.depth != "full"
        found = found.changed(tree=tree_recipe(run, self.steps, unused, first))
        is_fitted = run.concept_fit is not None and run.concept_fit.recipe == found.tree
        if is_fitted and explained(run) == found:
            return
        fitted = None if is_fitted else fit_tree(run, self.steps, unused, first)
        tree = fitted.tree if fitted else ConceptTree.among(run.surrogates)[CONCEPT_TREE]
        self.steps.progress("Drawing a frame for each rule", 0)
        backdrop = [] if found.policy_map.backdrop is None else [found.policy_map.backdrop]
        moments.draw_rule_frames(run, [*typical_rows(tree, self.held_out), *backdrop])
        if fitted:
            fitted.store(run)
        found.save(explained_path(run))
