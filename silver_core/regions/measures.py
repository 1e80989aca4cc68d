"""Every measure of one network at one checkpoint, which normalises observations with its own statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from silver_core.regions.layers import Layers
from silver_core.regions.plane import Plane, plane_regions, split_by_action
from silver_core.regions.records import Measures, PlaneRegions
from silver_core.regions.tracing import line_switches, trace

RANDOM_LINES = 100


@dataclass(frozen=True)
class ReluNetwork:
    hidden: Layers
    output: tuple[np.ndarray, np.ndarray]
    mean: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0
    clip: float | None = None

    @property
    def neurons(self) -> int:
        return sum(len(bias) for _, bias in self.hidden)

    def inputs_along(self, states: np.ndarray) -> np.ndarray:
        """The polyline as the network sees it. Clipping bends it wherever a coordinate meets the limit."""
        points = (states.astype(float) - self.mean) / self.scale
        if self.clip is None:
            return points
        beyond = np.hstack([points - self.clip, points + self.clip])
        segment, column = np.nonzero(beyond[:-1] * beyond[1:] < 0)
        share = beyond[segment, column] / (beyond[segment, column] - beyond[segment + 1, column])
        bends = points[segment] + share[:, None] * (points[segment + 1] - points[segment])
        order = np.argsort(np.concatenate([np.arange(len(points)), segment + share]), kind="stable")
        return np.vstack([points, bends])[order].clip(-self.clip, self.clip)

    def along(self, trajectories: Sequence[np.ndarray]) -> Measures:
        """The mean over the trajectories."""
        rows = []
        for states in trajectories:
            found = trace([w for w, _ in self.hidden], [b for _, b in self.hidden], self.inputs_along(states))
            length = float(np.linalg.norm(np.diff(states.astype(float), axis=0), axis=1).sum())
            density = found.transitions / (length * self.neurons) if length else 0.0
            rows.append(
                (
                    found.transitions,
                    found.unique_regions,
                    found.repeat_visits,
                    length,
                    density,
                    found.length,
                    found.density,
                )
            )
        return Measures(**dict(zip(Measures.model_fields, np.mean(rows, axis=0), strict=True)))

    def on_random_lines(self, states: np.ndarray, rng: np.random.Generator) -> float:
        """Switches for each neuron, on infinite lines through a state and the origin of the network's input."""
        directions = (states[rng.integers(len(states), size=RANDOM_LINES)].astype(float) - self.mean) / self.scale
        return float(np.mean([line_switches(self.hidden, 0 * line, line) for line in directions])) / self.neurons

    def on_plane(self, plane: Plane, discrete: bool) -> PlaneRegions:
        seen = Plane((plane.origin - self.mean) / self.scale, plane.axes / self.scale, plane.window)
        regions = plane_regions(self.hidden, seen, self.clip)
        parts = [
            part
            for region in regions
            for part in (split_by_action(region, *self.output) if discrete else [(-1, region)])
        ]
        return PlaneRegions(
            vertices=np.concatenate([polygon[:, :2] for _, polygon in parts]).astype(np.float32),
            corners=np.array([len(polygon) for _, polygon in parts]),
            actions=np.array([action for action, _ in parts]),
            regions=len(regions),
        )
