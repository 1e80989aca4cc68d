"""The scales at which a plane is shown, from one at which its borders can be told apart to the whole of it."""

from collections.abc import Callable

import numpy as np

from silver_core.regions.plane import Window, around
from silver_core.regions.records import PlaneRegions, PlaneView

FEWEST_IN_VIEW, MOST_IN_VIEW = 100, 700
"""Polygons. In a plot of 900 by 350 pixels, the most are some 20 pixels across."""
ZOOM, MOST_ZOOMS = 1.1, 100
CLOSE_UP, TRAJECTORY, WHOLE = "Close up", "Whole trajectory", "Whole plane"


def _boxes(regions: PlaneRegions) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest coordinates of each polygon."""
    starts = np.cumsum(regions.corners) - regions.corners
    return np.minimum.reduceat(regions.vertices, starts), np.maximum.reduceat(regions.vertices, starts)


def scales(view: PlaneView, regions: PlaneRegions) -> dict[str, Window]:
    """The windows to choose from, by name, the narrowest first. One that adds nothing to the next is left out.

    Args:
        view: The plane, with the final policy's trajectory.
        regions: Those of the final policy, so that a scale stays the same throughout training.
    """
    whole, points = np.reshape(view.window, (2, 2)), np.array(view.trajectory)
    points = points[((points >= whole[:, 0]) & (points <= whole[:, 1])).all(axis=1)]
    if len(points) < 2 or not np.ptp(points, axis=0).all():
        return {WHOLE: view.window}
    lows, highs = _boxes(regions)

    def zoomed(window: np.ndarray, centre: np.ndarray, factor: float, enough: Callable[[int], bool]) -> np.ndarray:
        for _ in range(MOST_ZOOMS):
            window = window.clip(whole[:, :1], whole[:, 1:])
            if enough(((highs > window[:, 0]) & (lows < window[:, 1])).all(axis=1).sum()):
                break
            window = centre[:, None] + factor * (window - centre[:, None])
        return window.clip(whole[:, :1], whole[:, 1:])

    # A trajectory may keep to a few regions, or pass among thousands.
    visited = np.reshape(around(points), (2, 2))
    followed = zoomed(visited, visited.mean(axis=1), ZOOM, lambda count: count >= FEWEST_IN_VIEW)
    typical = points[np.abs((points - np.median(points, axis=0)) / points.std(axis=0)).sum(axis=1).argmin()]
    close = zoomed(followed, typical, 1 / ZOOM, lambda count: count <= MOST_IN_VIEW)
    pairs = {CLOSE_UP: (close, followed), TRAJECTORY: (followed, whole)}
    found = {name: tuple(own.ravel().tolist()) for name, (own, wider) in pairs.items() if not np.allclose(own, wider)}
    return found | {WHOLE: view.window}
