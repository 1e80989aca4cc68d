"""A run with its surrogates and their figures, read without torch."""

from typing import Any

import numpy as np

from silver_core.concepts import States
from silver_core.concepts.found.renaming import model_renamed
from silver_core.errors import unknown
from silver_core.files.names import plain
from silver_core.runs.feature_names import names_of
from silver_core.runs.image_archive import ImageArchive
from silver_core.runs.objects import RunWithObjects
from silver_core.runs.records import (
    CONCEPT_TREE,
    DETOUR_PLAN,
    DETOURS,
    VARIABLE_TREE,
    Addition,
    ConceptFit,
    FeatureCards,
    PolicyResult,
    RefinedTree,
    SizeCurve,
    SurrogateSet,
)
from silver_core.schema.arrays import Attributions, Evaluation, Rollouts
from silver_core.schema.detours import DetourPlan, OffRoute
from silver_core.schema.objects import grouping
from silver_core.surrogates import Surrogate, Tree

AGENT = "agent"
_ADDITION = ".surrogate.json"


def inputs_for(surrogate: Surrogate, episodes: Rollouts, rows: slice = slice(None)) -> np.ndarray:
    return surrogate.read(States.of(episodes, rows))


class Run(RunWithObjects):
    """A run: its agent's episodes, and whatever Shapley values, surrogates and figures it has, read from its folder."""

    def __repr__(self) -> str:
        return f"<Run {self.name}>"

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The name of each of the agent's features, with any that the researcher has given."""
        return names_of(self)

    def image_archive(self, name: str) -> ImageArchive:
        """Pictures that were drawn on demand, such as `features` or `replay`."""
        return ImageArchive(self.extra(f"{name}.zip"))

    @property
    def off_route(self) -> OffRoute | None:
        """The held-out episodes again, each with a detour. None if they have not been played."""
        plan, episodes = self.extra(f"{DETOUR_PLAN}.json"), self.extra(f"{DETOURS}.off-route.npz")
        if DETOURS in self.record.stages:
            plan, episodes = self.stage(DETOUR_PLAN), self.stage(DETOURS)
        elif not episodes.exists():
            return None
        return OffRoute(DetourPlan.load(plan), self.carrying_objects(DETOURS, Rollouts.load(episodes)))

    def add_off_route(self, off_route: OffRoute) -> None:
        """Keep the detours of a run that was distilled without them."""
        off_route.plan.save(self.extra(f"{DETOUR_PLAN}.json"))
        off_route.episodes.save(self.extra(f"{DETOURS}.off-route.npz"))

    @property
    def size_curve(self) -> SizeCurve | None:
        return self.optional(SizeCurve, "sizes.json")

    @property
    def feature_cards(self) -> FeatureCards | None:
        return self.optional(FeatureCards, "features.json")

    @property
    def concept_fit(self) -> ConceptFit | None:
        return self.optional(ConceptFit, "concept-fit.json")

    @property
    def additions(self) -> dict[str, Addition]:
        """The surrogates that were made on demand, by name. Each has its evaluation episodes in `extras/NAME.npz`."""
        found = {}
        if old := self.optional(RefinedTree, f"{VARIABLE_TREE}.json"):
            found[VARIABLE_TREE] = Addition(surrogate=old.tree, result=old.result)
        folders = dict.fromkeys([self.folder / "extras", self.extra(CONCEPT_TREE + _ADDITION).parent])
        for path in sorted(
            (path for folder in folders for path in folder.glob(f"*{_ADDITION}")), key=lambda path: path.name
        ):
            if path == self.extra(path.name) and (addition := self._in_its_concepts(Addition.load(path))):
                found[plain(path.name.removesuffix(_ADDITION))] = addition
        return found

    def _in_its_concepts(self, addition: Addition) -> Addition | None:
        """With today's names for found objects. None for a model over other concepts than those in use."""
        model, objects = addition.surrogate, self.card.env.objects
        if (env := model.labels.env) is None:
            return addition
        if grouping(env.objects) != grouping(objects):
            return None
        return addition.changed(surrogate=model_renamed(model, env, objects)) if objects else addition

    def add(self, name: str, addition: Addition, played: Evaluation) -> None:
        """Keep a further surrogate with its evaluation episodes, in place of any of that name."""
        for stale in (f"{name}{_ADDITION}", f"versus-{name}.mp4"):
            self.extra(stale).unlink(missing_ok=True)
        played.save(self.extra(f"{name}.npz"))
        addition.save(self.extra(f"{name}{_ADDITION}"))

    @property
    def replay_attributions(self) -> Attributions | None:
        path = self.extra("replay.npz")
        return Attributions.load(path) if path.exists() else None

    @property
    def surrogates(self) -> dict[str, Surrogate]:
        """Every surrogate by name, with the researcher's names for the features."""
        names, found = self.feature_names, dict[str, Surrogate]()
        for stage in ("fit", "refine") if self.distilled else ():
            for name, surrogate in SurrogateSet.load(self.stage(stage)).surrogates.items():
                found[name] = surrogate.model_copy(update={"labels": surrogate.labels.changed(features=names)})
        return found | {name: addition.surrogate.with_stand_ins() for name, addition in self.additions.items()}

    @property
    def trees(self) -> dict[str, Tree]:
        """The surrogates that have leaves and can be drawn."""
        return Tree.among(self.surrogates)

    def surrogate(self, name: str) -> Surrogate:
        """One of the run's surrogates.

        Args:
            name: A key of `surrogates`, such as "refined-tree".

        Returns:
            The model, with `predict`, `size`, `rules` and `to_python`.
        """
        surrogates = self.surrogates
        if name not in surrogates:
            self.check_distilled()
            raise unknown("surrogate in this run", name, surrogates)
        return surrogates[name]

    @property
    def results(self) -> dict[str, PolicyResult]:
        return self.record.surrogates | {name: addition.result for name, addition in self.additions.items()}

    def evaluation(self, policy: str) -> Evaluation:
        if policy == AGENT:
            return Evaluation.of(self.held_out)
        added = policy not in self.record.surrogates
        return Evaluation.load(self.extra(f"{policy}.npz") if added else self.stage(f"evaluation-{policy}"))

    def check(self) -> None:
        """Open every part, so that damage or a newer format is reported now."""
        for part in (
            "card",
            "found_objects",
            "rollouts",
            *(("attributions_by_control", "boundary") if self.distilled else ()),
            "off_route",
            "size_curve",
            "concept_fit",
            "feature_cards",
            "replay_attributions",
        ):
            getattr(self, part)
        for policy in (AGENT, *self.surrogates):
            self.evaluation(policy)

    @property
    def best_possible_fidelity(self) -> float | None:
        """For an agent that samples, the held-out fidelity of always naming its likeliest action, on average."""
        if not self.card.samples_choices:
            return None
        return float(self.card.probabilities(self.held_out.outputs).max(axis=1).mean())

    def summary(self) -> dict[str, Any]:
        """The run's figures as plain JSON values, without times or paths."""

        counts = {"n_games", "n_states", "distinct_states", "live_features", "boundary_points"}
        return {
            "name": self.name,
            **self.record.model_dump(mode="json", include={*counts, "cluster_purity", "shapley_gap", "warnings"}),
            "agent": {"name": self.card.name, **self.record.agent.figures()},
            **({"best_possible_fidelity": self.best_possible_fidelity} if self.card.samples_choices else {}),
            "surrogates": {name: result.figures() for name, result in self.results.items()},
            "baselines": [result.figures() for result in self.record.comparison.results],
        }

    def explanation(self) -> Any:
        """The Shapley values as a `shap.Explanation`, for shap's own plots. Several controls add a last axis."""
        import shap  # slow to import, and the web server must never load it

        found = self.attributions_by_control
        several = len(found) > 1
        return shap.Explanation(
            values=np.stack([one.values for one in found], axis=-1) if several else found[0].values,
            base_values=np.stack([one.base for one in found], axis=-1) if several else found[0].base,
            output_names=list(self.card.env.action_names) if several else None,
            data=self.rollouts.features[self.attributions.rows],
            feature_names=list(self.feature_names),
        )
