"""The paper's three models, and the original SILVER's, fitted with scikit-learn and kept as JSON."""

import warnings
from collections.abc import Callable
from itertools import combinations

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from silver_core.distill.boundary import squared_distances
from silver_core.schema.arrays import Attributions, BoundarySet
from silver_core.schema.settings import RunSettings
from silver_core.surrogates import Labels, Linear, Logistic, Node, Pairwise, Quantity, Surrogate, Tree


def fit_cart(states: np.ndarray, actions: np.ndarray, labels: Labels, leaves: int | None = None) -> Tree:
    model = DecisionTreeClassifier(random_state=0, max_leaf_nodes=leaves).fit(states, actions)
    fitted = model.tree_
    nodes = [
        Node(action=model.classes_[fitted.value[i, 0].argmax()])
        if fitted.children_left[i] < 0
        else Node(
            quantity=Quantity(feature=fitted.feature[i]),
            threshold=fitted.threshold[i],
            low=fitted.children_left[i],
            high=fitted.children_right[i],
        )
        for i in range(fitted.node_count)
    ]
    return Tree(labels=labels, nodes=nodes)


def fit_tree(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> Tree:
    return fit_cart(states, actions, labels)


def fit_linear(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> Linear:
    model = LinearRegression().fit(states.astype(np.float64), actions)
    weights = np.where(np.ptp(states, axis=0) > 0, model.coef_, 0.0)
    return Linear(labels=labels, intercepts=[model.intercept_], weights=[weights.tolist()], rounding=settings.rounding)


def fit_logistic(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> Logistic:
    classes = np.unique(actions)
    weights, intercepts = np.zeros((len(classes), states.shape[1])), np.zeros(len(classes))
    if len(classes) > 1:
        # The published settings, on unscaled features, often stop at the iteration limit.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            model = LogisticRegression(solver="saga", max_iter=10_000, random_state=0)
            model.fit(states.astype(np.float64), actions)
        # With two classes scikit-learn keeps only the second one's row.
        weights[-len(model.coef_) :], intercepts[-len(model.coef_) :] = model.coef_, model.intercept_
    return Logistic(labels=labels, classes=classes.tolist(), intercepts=intercepts.tolist(), weights=weights.tolist())


FITTERS: dict[str, Callable[[np.ndarray, np.ndarray, Labels, RunSettings], Surrogate]] = {
    "tree": fit_tree,
    "linear": fit_linear,
    "logistic": fit_logistic,
}
"""The models that every run fits to its boundary states."""


def fit_all(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> dict[str, Surrogate]:
    return {name: fit(states, actions, labels, settings) for name, fit in FITTERS.items()}


def fit_pairwise(features: np.ndarray, attributions: Attributions, boundary: BoundarySet, labels: Labels) -> Pairwise:
    """One plane a pair of clusters, by least squares on the states of each that lie nearest the other.

    A single boundary state cannot fix a plane, so each side gives twice as many as there are features.
    """
    distances = squared_distances(attributions.values, boundary.centroids)
    members = [np.flatnonzero(boundary.clusters == cluster) for cluster in range(len(distances))]
    pairs = list(combinations(range(len(distances)), 2)) or [(0, 0)]
    planes = []
    for pair in pairs:
        sides = [
            members[own][np.argsort(distances[other, members[own]] - distances[own, members[own]], kind="stable")]
            for own, other in (pair, pair[::-1])
        ]
        sides = [side[: 2 * features.shape[1]] for side in sides]
        states = features[attributions.rows[np.concatenate(sides)]].astype(np.float64)
        planes.append(LinearRegression().fit(states, np.repeat([1.0, -1.0], [len(side) for side in sides])))
    return Pairwise(
        labels=labels,
        pairs=pairs,
        cluster_actions=boundary.cluster_actions.tolist(),
        intercepts=[plane.intercept_ for plane in planes],
        weights=[plane.coef_.tolist() for plane in planes],
    )
