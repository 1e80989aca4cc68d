"""A rectangle in the input space, cut exactly into the convex polygons on which a network is affine."""

from dataclasses import dataclass, replace

import numpy as np

from silver_core.errors import SilverError
from silver_core.regions.layers import Layers
from silver_core.surrogates import Tree

MOST_POLYGONS = 50_000
HALF_SIDE = 1.25
"""Half the side of the square around three states, in circumradii."""
MARGIN = 0.08

Window = tuple[float, float, float, float]
"""Left, right, bottom and top."""


def around(points: np.ndarray) -> Window:
    """The rectangle that holds these points of a plane, with a margin."""
    margin = MARGIN * np.ptp(points, axis=0)
    (left, bottom), (right, top) = (points.min(axis=0) - margin).tolist(), (points.max(axis=0) + margin).tolist()
    return left, right, bottom, top


@dataclass(frozen=True)
class Plane:
    """The point (u, v) is origin + (u, v) @ axes, and the window is [left, right] × [bottom, top]."""

    origin: np.ndarray
    axes: np.ndarray
    window: Window

    @classmethod
    def through(cls, states: np.ndarray) -> "Plane":
        """A square on the circumcentre of three states."""
        sides = np.asarray(states[1:], float) - states[0]
        if np.linalg.matrix_rank(sides, rtol=1e-6) < 2:
            raise SilverError("The three states lie on one line, so they fix no plane. Choose other states.")
        axes = np.linalg.qr(sides.T)[0].T
        corners = sides @ axes.T
        centre = np.linalg.solve(2 * corners, (corners**2).sum(axis=1))
        half = HALF_SIDE * float(np.linalg.norm(centre))
        return cls(states[0] + centre @ axes, axes, (-half, half, -half, half))

    def holding(self, states: np.ndarray) -> "Plane":
        """The same plane, with its window widened until the states' projections lie in it."""
        sides = np.array([self.window, around(self.project(states))])
        (left, _, bottom, _), (_, right, _, top) = sides.min(axis=0).tolist(), sides.max(axis=0).tolist()
        return replace(self, window=(left, right, bottom, top))

    def corners(self) -> np.ndarray:
        left, right, bottom, top = self.window
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float)

    def lift(self, points: np.ndarray) -> np.ndarray:
        return self.origin + points @ self.axes

    def project(self, states: np.ndarray) -> np.ndarray:
        return (states - self.origin) @ self.axes.T


def halves(vertices: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts of a convex polygon where an affine function, given at the vertices, is below and above zero.

    Each row may carry further affine quantities after its coordinates; they are interpolated alike.
    """
    below, above, levels = [], [], heights.tolist()
    for i, level in enumerate(levels):
        following = (i + 1) % len(levels)
        if level <= 0:
            below.append(vertices[i])
        if level >= 0:
            above.append(vertices[i])
        if level * levels[following] < 0:
            crossing = vertices[i] + level / (level - levels[following]) * (vertices[following] - vertices[i])
            below.append(crossing)
            above.append(crossing)
    return np.array(below), np.array(above)


def cut_by_signs(polygons: list[np.ndarray]) -> list[np.ndarray]:
    """Cut polygons until no column after the two coordinates changes sign within one."""
    pending, done = list(polygons), []
    tolerance = 1e-11 * max(float(np.abs(polygon[:, 2:]).max(initial=0)) for polygon in polygons)
    while pending:
        polygon = pending.pop()
        crossed = (polygon[:, 2:].max(axis=0) > tolerance) & (polygon[:, 2:].min(axis=0) < -tolerance)
        if crossed.any():
            heights = polygon[:, 2 + crossed.argmax()]
            pending += halves(polygon, np.where(np.abs(heights) > tolerance, heights, 0))
        else:
            done.append(polygon)
        if len(done) + len(pending) > MOST_POLYGONS:
            raise SilverError(f"The plane has more than {MOST_POLYGONS:,} regions. Use a narrower network.")
    return done


def plane_regions(layers: Layers, plane: Plane, clip: float | None = None) -> list[np.ndarray]:
    """Each region's vertices as rows: (u, v), then the last hidden layer's activations there.

    With `clip`, inputs are clipped to ±clip first, which adds folds of its own.
    """
    inputs = plane.lift(plane.corners())
    polygons = [np.column_stack([plane.corners(), inputs])]
    if clip is not None:
        polygons = cut_by_signs([np.column_stack([plane.corners(), inputs - clip, inputs + clip])])
        polygons = [np.column_stack([p[:, :2], plane.lift(p[:, :2]).clip(-clip, clip)]) for p in polygons]
    for weight, bias in layers:
        polygons = cut_by_signs([np.column_stack([p[:, :2], p[:, 2:] @ weight.T + bias]) for p in polygons])
        for polygon in polygons:
            np.maximum(polygon[:, 2:], 0, out=polygon[:, 2:])
    return polygons


def split_by_action(polygon: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The parts of one region in which each action has the highest output."""
    scored = np.column_stack([polygon[:, :2], polygon[:, 2:] @ weight.T + bias])
    winners = set(scored[:, 2:].argmax(axis=1).tolist())
    if len(winners) == 1:
        return [(winners.pop(), polygon[:, :2])]
    parts = []
    for action in range(len(bias)):
        part = scored
        for rival in range(len(bias)):
            if rival != action and len(part):
                part = halves(part, part[:, 2 + action] - part[:, 2 + rival])[1]
        if len(part) >= 3:
            parts.append((action, part[:, :2]))
    return parts


def tree_cells(tree: Tree, plane: Plane) -> list[tuple[int, np.ndarray]]:
    """The action and polygon of each leaf that meets the plane."""
    cells, pending = [], [(tree.nodes[0], plane.corners())]
    while pending:
        node, polygon = pending.pop()
        if len(polygon) < 3:
            continue
        if node.quantity is None:
            cells.append((node.action or 0, polygon))
        else:
            low, high = halves(polygon, node.quantity.of(plane.lift(polygon)) - node.threshold)
            pending += [(tree.nodes[node.low], low), (tree.nodes[node.high], high)]
    return cells
