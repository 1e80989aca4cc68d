"""The original SILVER's policy: a plane for each pair of clusters."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.linear_model import LinearRegression

from silver_core.distill.boundary import squared_distances
from silver_core.schema.arrays import Attributions, BoundarySet
from silver_core.surrogates import Labels, Pairwise

NEAREST = (10, 20, 40, 80)
"""How many states a plane is regressed through. The authors use ten."""

Plane = tuple[np.ndarray, float]


class _Clusters:
    def __init__(self, features: np.ndarray, attributions: Attributions, boundary: BoundarySet, labels: Labels) -> None:
        self.states = features[attributions.rows].astype(np.float64)
        self.distances = squared_distances(attributions.values, boundary.centroids)
        self.boundary = boundary
        self.labels = labels

    def members(self, cluster: int) -> np.ndarray:
        return np.flatnonzero(self.boundary.clusters == cluster)

    def model(self, fit_plane: Callable[[int, int], Plane]) -> Pairwise:
        pairs = list(combinations(range(len(self.distances)), 2)) or [(0, 0)]
        planes = [fit_plane(*pair) for pair in pairs]
        return Pairwise(
            labels=self.labels,
            pairs=pairs,
            cluster_actions=self.boundary.cluster_actions.tolist(),
            intercepts=[intercept for _, intercept in planes],
            weights=[weights.tolist() for weights, _ in planes],
        )

    def plane_between(self, first: int, second: int) -> Plane:
        sides = []
        for own, other in ((first, second), (second, first)):
            rows = self.members(own)
            margins = self.distances[other, rows] - self.distances[own, rows]
            sides.append(rows[np.argsort(margins, kind="stable")][: 2 * self.states.shape[1]])
        signs = np.repeat([1.0, -1.0], [len(side) for side in sides])
        fitted = LinearRegression().fit(self.states[np.concatenate(sides)], signs)
        return fitted.coef_, fitted.intercept_

    def plane_through(self, first: int, second: int, count: int, regressed: int) -> Plane:
        rows = np.union1d(self.members(first), self.members(second))
        gaps = np.abs(self.distances[first, rows] - self.distances[second, rows])
        nearest = self.states[rows[np.argsort(gaps, kind="stable")[:count]]]
        # The regressed feature's own column is zeroed, so that it gets no coefficient.
        others = nearest * (np.arange(nearest.shape[1]) != regressed)
        fitted = LinearRegression().fit(others, nearest[:, regressed])
        weights = fitted.coef_.copy()
        weights[regressed] = -1
        above = self.states[rows] @ weights + fitted.intercept_ > 0
        sign = 1 if (above == (self.boundary.clusters[rows] == first)).mean() >= 0.5 else -1
        return sign * weights, sign * fitted.intercept_


def fit_pairwise(features: np.ndarray, attributions: Attributions, boundary: BoundarySet, labels: Labels) -> Pairwise:
    """Planes *between* the clusters, by least squares on the states of each that lie nearest the other.

    A single boundary state cannot fix a plane, so each side gives twice as many as there are features.
    """
    clusters = _Clusters(features, attributions, boundary, labels)
    return clusters.model(clusters.plane_between)


def planes_through(
    features: np.ndarray, attributions: Attributions, boundary: BoundarySet, labels: Labels
) -> list[Pairwise]:
    """Candidates whose planes pass *through* the states nearest each boundary: one feature regressed on the rest.

    The first is the published recipe, with ten states and the last feature. The others vary both.
    """
    clusters = _Clusters(features, attributions, boundary, labels)
    return [
        clusters.model(partial(clusters.plane_through, count=count, regressed=regressed))
        for count in NEAREST
        for regressed in reversed(range(features.shape[1]))
    ]
