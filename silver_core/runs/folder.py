"""Where the parts of a run lie, and its stages as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from silver_core.errors import SilverError
from silver_core.files.documents import Document
from silver_core.files.names import plain
from silver_core.files.versions import damaged
from silver_core.runs.records import (
    RunRecord,
    shapley_stage,
)
from silver_core.schema.arrays import Attributions, BoundarySet, Ending, Rollouts
from silver_core.schema.cards import AgentCard

Extra = TypeVar("Extra", bound=Document)
ENDINGS = "held-out-endings.json"


class Endings(Document):
    """How the held-out episodes ended, for a run that was stored without that."""

    endings: tuple[Ending, ...]


@dataclass(frozen=True, repr=False)
class RunFolder:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def record(self) -> RunRecord:
        return RunRecord.load(self.folder / "run.json")

    @cached_property
    def card(self) -> AgentCard:
        return AgentCard.load(self.folder / "agent" / "card.json")

    @property
    def distilled(self) -> bool:
        """Whether it has SILVER's stages: Shapley values over features, boundary states and their surrogates."""
        return self.record.boundary_points is not None

    def check_distilled(self) -> None:
        """Raise a `SilverError` that says how to get SILVER's stages, unless it has them."""
        if not self.distilled:
            raise SilverError(
                f"{self.name} has not been through SILVER's stages yet. Add them on its page, or with "
                f"`silver explain {self.name} --only silver`."
            )

    def stage(self, name: str) -> Path:
        if name not in self.record.stages:
            self.check_distilled()
            raise damaged(self.folder / "run.json", f"it lists no {name} stage")
        return self.folder / "stages" / self.record.stages[name]

    def extra(self, name: str) -> Path:
        """A file made on demand, after the run."""
        return self.folder / "extras" / plain(name)

    def optional(self, kind: type[Extra], name: str) -> Extra | None:
        """That document among the extras, if it has been made."""
        return kind.load(self.extra(name)) if self.extra(name).exists() else None

    @cached_property
    def rollouts(self) -> Rollouts:
        """The episodes that the surrogates were fitted to."""
        return Rollouts.load(self.stage("rollouts"))

    @cached_property
    def held_out(self) -> Rollouts:
        """The agent's evaluation episodes."""
        episodes, found = Rollouts.load(self.stage("held-out")), self.optional(Endings, ENDINGS)
        if found is None:
            return episodes
        if len(found.endings) != len(episodes.lengths):
            raise damaged(self.extra(ENDINGS), "it does not match the held-out episodes")
        return replace(episodes, endings=np.array(found.endings, np.int8))

    @cached_property
    def attributions(self) -> Attributions:
        """Of the action, or of the control in focus."""
        return Attributions.load(self.stage(shapley_stage(self.card.env.focus)))

    @cached_property
    def attributions_by_control(self) -> list[Attributions]:
        """With discrete actions there is just the one."""
        controls = len(self.card.env.action_names) if self.card.env.continuous else 1
        return [Attributions.load(self.stage(shapley_stage(control))) for control in range(controls)]

    @cached_property
    def boundary(self) -> BoundarySet:
        return BoundarySet.load(self.stage("boundary"))
