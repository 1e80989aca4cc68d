"""Trees and regressions fitted to continuous actions."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from silver_core.distill.boundary import cluster
from silver_core.distill.cost_tree import fit_cost_tree
from silver_core.schema.controls import Controls
from silver_core.surrogates import ControlLinear, ControlTree, Labels, Node, Quantity, Tree
from silver_core.surrogates.base import shown

PROTOTYPES = 12


def with_numbers(
    shape: Tree, states: np.ndarray, values: np.ndarray, controls: Controls, average: Callable = np.mean
) -> ControlTree:
    """The same splits, with the average of its states' controls in each leaf, rounded as it will be shown."""
    reached = shape.leaf_of(states.astype(np.float32))
    nodes = list(shape.nodes)
    numbers = {}
    for leaf in shape.leaves:
        inside = values[reached == leaf]
        typical = average(inside if len(inside) else values, axis=0)
        numbers[leaf] = [shown(value) for value in typical.round(3)]
        nodes[leaf] = Node(action=controls.range_of(np.array([numbers[leaf]]))[0])
    return ControlTree(labels=shape.labels, nodes=nodes, controls=controls, values=numbers)


def fit_regression_tree(
    states: np.ndarray, values: np.ndarray, labels: Labels, controls: Controls, leaves: int | None = None
) -> ControlTree:
    """scikit-learn's CART."""
    fitted = DecisionTreeRegressor(random_state=0, max_leaf_nodes=leaves).fit(states, values).tree_
    splits = zip(fitted.feature, fitted.threshold, fitted.children_left, fitted.children_right, strict=True)
    nodes = [
        Node(action=0) if low < 0 else Node(quantity=Quantity(feature=feature), threshold=at, low=low, high=high)
        for feature, at, low, high in splits
    ]
    return with_numbers(Tree(labels=labels, nodes=nodes), states, values, controls)


def fit_control_tree(
    states: np.ndarray, values: np.ndarray, labels: Labels, controls: Controls, leaves: int, squared: bool = False
) -> ControlTree:
    """A cost tree whose actions are clusters of controls. Each costs its distance from the agent's, or the square."""
    prototypes, _ = cluster(values[:: max(1, len(values) // 5_000)], PROTOTYPES, seed=0)
    costs = cdist(values, prototypes, "sqeuclidean" if squared else "cityblock")
    numbered = labels.changed(actions=[str(index) for index in range(len(prototypes))])
    shape = fit_cost_tree(states, np.ascontiguousarray(costs, np.float32), numbered, leaves)
    average: Callable = np.mean if squared else np.median
    return with_numbers(shape.model_copy(update={"labels": labels}), states, values, controls, average)


def fit_control_linear(states: np.ndarray, values: np.ndarray, labels: Labels, controls: Controls) -> ControlLinear:
    model = LinearRegression().fit(states.astype(np.float64), values)
    weights = np.where(np.ptp(states, axis=0) > 0, model.coef_, 0.0)
    return ControlLinear(
        labels=labels, controls=controls, intercepts=model.intercept_.tolist(), weights=weights.tolist()
    )
