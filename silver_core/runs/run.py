"""A finished run, read from its folder without torch."""

import zipfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from silver_core.concepts import States
from silver_core.errors import SilverError, unknown
from silver_core.files.archives import MEGABYTE, open_zip
from silver_core.files.documents import Document
from silver_core.files.names import plain
from silver_core.files.versions import damaged
from silver_core.files.workspace import Workspace
from silver_core.runs.records import (
    VARIABLE_TREE,
    Addition,
    ConceptFit,
    FeatureCards,
    FeatureNames,
    PolicyResult,
    RefinedTree,
    RunRecord,
    SizeCurve,
    SurrogateSet,
    shapley_stage,
)
from silver_core.schema.arrays import Attributions, BoundarySet, Evaluation, Rollouts
from silver_core.schema.cards import AgentCard
from silver_core.surrogates import Surrogate, Tree

AGENT = "agent"
LONGEST_FEATURE_NAME = 40
MOST_ALBUM_BYTES = 200 * MEGABYTE
_ADDITION = ".surrogate.json"

Extra = TypeVar("Extra", bound=Document)


def inputs_for(surrogate: Surrogate, games: Rollouts, rows: slice = slice(None)) -> np.ndarray:
    return surrogate.read(States.of(games, rows))


@dataclass(frozen=True, repr=False)
class Run:
    folder: Path

    def __repr__(self) -> str:
        return f"<Run {self.name}>"

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def record(self) -> RunRecord:
        return RunRecord.load(self.folder / "run.json")

    @cached_property
    def card(self) -> AgentCard:
        return AgentCard.load(self.folder / "agent" / "card.json")

    def stage(self, name: str) -> Path:
        if name not in self.record.stages:
            raise damaged(self.folder / "run.json", f"it lists no {name} stage")
        return self.folder / "stages" / self.record.stages[name]

    def extra(self, name: str) -> Path:
        """A file made on demand, after the run."""
        return self.folder / "extras" / plain(name)

    def _optional(self, kind: type[Extra], name: str) -> Extra | None:
        return kind.load(self.extra(name)) if self.extra(name).exists() else None

    @cached_property
    def rollouts(self) -> Rollouts:
        """The games that the surrogates were fitted to."""
        return Rollouts.load(self.stage("rollouts"))

    @cached_property
    def held_out(self) -> Rollouts:
        """The agent's evaluation games."""
        return Rollouts.load(self.stage("held-out"))

    @cached_property
    def attributions(self) -> Attributions:
        """Of the action, or of the first control."""
        return Attributions.load(self.stage("shapley"))

    @cached_property
    def attributions_by_control(self) -> list[Attributions]:
        """With discrete actions there is just the one."""
        controls = len(self.card.env.action_names) if self.card.env.continuous else 1
        return [Attributions.load(self.stage(shapley_stage(control))) for control in range(controls)]

    @cached_property
    def boundary(self) -> BoundarySet:
        return BoundarySet.load(self.stage("boundary"))

    @property
    def size_curve(self) -> SizeCurve | None:
        return self._optional(SizeCurve, "sizes.json")

    @property
    def feature_cards(self) -> FeatureCards | None:
        return self._optional(FeatureCards, "features.json")

    @property
    def concept_fit(self) -> ConceptFit | None:
        return self._optional(ConceptFit, "concept-fit.json")

    @property
    def additions(self) -> dict[str, Addition]:
        """The surrogates that were made on demand, by name. Each has its evaluation games in `extras/NAME.npz`."""
        found = {}
        if old := self._optional(RefinedTree, f"{VARIABLE_TREE}.json"):
            found[VARIABLE_TREE] = Addition(surrogate=old.tree, result=old.result)
        for path in sorted((self.folder / "extras").glob(f"*{_ADDITION}")):
            found[plain(path.name.removesuffix(_ADDITION))] = Addition.load(path)
        return found

    def add(self, name: str, addition: Addition, played: Evaluation) -> None:
        """Keep a further surrogate with its evaluation games, in place of any of that name."""
        for stale in (f"{name}{_ADDITION}", f"versus-{name}.mp4"):
            self.extra(stale).unlink(missing_ok=True)
        played.save(self.extra(f"{name}.npz"))
        addition.save(self.extra(f"{name}{_ADDITION}"))

    @property
    def replay_attributions(self) -> Attributions | None:
        path = self.extra("replay.npz")
        return Attributions.load(path) if path.exists() else None

    def _album(self, name: str) -> AbstractContextManager[zipfile.ZipFile]:
        return open_zip(self.extra(f"{name}.zip"), str(self.extra(f"{name}.zip")), MOST_ALBUM_BYTES)

    def picture(self, album: str, name: str) -> bytes | None:
        """A PNG from `features.zip` or `replay.zip`; None when the environment drew none."""
        with self._album(album) as pictures:
            return pictures.read(f"{name}.png") if f"{name}.png" in pictures.namelist() else None

    def replayed_rows(self) -> list[int]:
        """The held-out states that have a picture."""
        with self._album("replay") as pictures:
            return [int(Path(name).stem) for name in pictures.namelist()]

    @property
    def feature_names(self) -> tuple[str, ...]:
        named = self._optional(FeatureNames, "names.json")
        return named.names if named else self.card.feature_names

    def name_features(self, names: Sequence[str]) -> None:
        """Use these names in trees, plots and new studies. An empty name restores the default."""
        defaults = self.card.feature_names
        if len(names) != len(defaults):
            raise SilverError(f"This run has {len(defaults)} features. Give a name, or an empty one, for each.")
        tidy = [" ".join(name.split()) or default for name, default in zip(names, defaults, strict=True)]
        if any(len(name) > LONGEST_FEATURE_NAME or not name.isprintable() for name in tidy):
            raise SilverError(f"Keep each feature's name to {LONGEST_FEATURE_NAME} printable characters.")
        if len(set(tidy)) < len(tidy):
            raise SilverError("Two features would have the same name. Give each its own.")
        FeatureNames(names=tuple(tidy)).save(self.extra("names.json"))

    @property
    def surrogates(self) -> dict[str, Surrogate]:
        """Every surrogate by name, with the researcher's names for the features."""
        names, found = self.feature_names, dict[str, Surrogate]()
        for stage in ("fit", "refine"):
            for name, surrogate in SurrogateSet.load(self.stage(stage)).surrogates.items():
                found[name] = surrogate.model_copy(update={"labels": surrogate.labels.changed(features=names)})
        return found | {name: addition.surrogate for name, addition in self.additions.items()}

    @property
    def trees(self) -> dict[str, Tree]:
        """The surrogates that have leaves and can be drawn."""
        return Tree.among(self.surrogates)

    def surrogate(self, name: str) -> Surrogate:
        surrogates = self.surrogates
        if name not in surrogates:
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
            "rollouts",
            "attributions_by_control",
            "boundary",
            "size_curve",
            "concept_fit",
            "feature_cards",
            "replay_attributions",
        ):
            getattr(self, part)
        for policy in (AGENT, *self.surrogates):
            self.evaluation(policy)

    def summary(self) -> dict[str, Any]:
        """The run's figures as plain JSON values, without times or paths."""

        counts = {"n_games", "n_states", "distinct_states", "live_features", "boundary_points"}
        return {
            "name": self.name,
            **self.record.model_dump(mode="json", include={*counts, "cluster_purity", "shapley_gap", "warnings"}),
            "agent": {"name": self.card.name, **self.record.agent.figures()},
            "surrogates": {name: result.figures() for name, result in self.results.items()},
            "baselines": [result.model_dump() for result in self.record.comparison.results],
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


def newest_first(workspace: Workspace) -> list[str]:
    return sorted(workspace.names("run"), key=lambda name: -workspace.place("run", name).stat().st_mtime)


def readable_runs(workspace: Workspace) -> tuple[list[Run], list[str]]:
    """Every run whose record opens, and what is wrong with each of the others."""
    runs, problems = [], []
    for run in (Run(workspace.place("run", name)) for name in newest_first(workspace)):
        try:
            runs += [run] if run.record and run.card else []
        except SilverError as error:
            problems.append(str(error))
    return runs, problems
