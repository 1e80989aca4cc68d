"""The stored results of a region analysis."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.names import plain
from silver_core.files.workspace import Workspace
from silver_core.regions.plane import Plane
from silver_core.schema.arrays import Arrays
from silver_core.schema.cards import AgentCard

TRAJECTORIES = ("fixed", "current", "random")


class Measures(Frozen):
    transitions: float
    unique_regions: float
    repeat_visits: float
    length: float
    density: float
    """Transitions for each neuron and unit of raw length, as published."""
    normalised_length: float
    normalised_density: float


class Checkpoint(Frozen):
    steps: int
    network: str
    """Either "policy" or "value"; the second is the critic."""
    hidden: tuple[int, ...]
    episode_return: float
    fixed: Measures
    current: Measures
    random: Measures
    random_lines: float


class PlaneView(Frozen):
    origin: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]
    window: tuple[float, float, float, float]
    axis_names: tuple[str, str]
    trajectory: tuple[tuple[float, float], ...]
    anchors: tuple[tuple[float, float], ...]
    """The three states that fix the plane; none when it is the whole state space."""

    @property
    def plane(self) -> Plane:
        return Plane(np.array(self.origin), np.array(self.axes), self.window)

    @property
    def holds_trajectory(self) -> bool:
        left, right, bottom, top = self.window
        return all(left <= x <= right and bottom <= y <= top for x, y in self.trajectory)


class RegionStudy(Document):
    agent_digest: str
    seed: int
    checkpoints: tuple[Checkpoint, ...]
    view: PlaneView | None = None
    notes: tuple[str, ...] = ()

    @property
    def final(self) -> Checkpoint:
        return [checkpoint for checkpoint in self.checkpoints if checkpoint.network == "policy"][-1]

    def summary(self) -> dict[str, Any]:
        """The final policy on its own trajectory."""
        final = self.final
        counts = {name: int(getattr(final.fixed, name)) for name in ("transitions", "unique_regions", "repeat_visits")}
        return dict(final.fixed) | counts | {"neurons": sum(final.hidden), "random_lines": final.random_lines}

    def tidy(self) -> list[dict[str, Any]]:
        """One row for each checkpoint, network and kind of trajectory."""
        rows = []
        for checkpoint in self.checkpoints:
            shared = checkpoint.model_dump(include={"steps", "network", "episode_return"})
            shared |= {"hidden": "×".join(map(str, checkpoint.hidden)), "depth": len(checkpoint.hidden)}
            rows += [shared | {"trajectory": kind} | dict(getattr(checkpoint, kind)) for kind in TRAJECTORIES]
            rows.append(shared | {"trajectory": "lines", "density": checkpoint.random_lines})
        return rows


@dataclass(frozen=True, eq=False)
class PlaneRegions(Arrays):
    """Convex polygons, their vertices end to end. With discrete actions, a region is split where its action changes."""

    vertices: np.ndarray
    corners: np.ndarray
    actions: np.ndarray
    regions: int

    SHAPES: ClassVar = {"vertices": "vd", "corners": "p", "actions": "p"}

    @property
    def polygons(self) -> list[np.ndarray]:
        return np.split(self.vertices, np.cumsum(self.corners)[:-1])


def regions_folder(workspace: Workspace, agent: str) -> Path:
    return workspace.root / "regions" / plain(agent)


def stored_regions(workspace: Workspace, card: AgentCard) -> RegionStudy | None:
    """None too when the analysis was of an earlier agent with this name."""
    path = regions_folder(workspace, card.name) / "regions.json"
    study = RegionStudy.load(path) if path.exists() else None
    return study if study and study.agent_digest == card.digest else None
