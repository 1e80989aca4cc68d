"""The paper's three models, fitted with scikit-learn and kept as JSON."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from silver_core.schema.settings import RunSettings
from silver_core.surrogates import Labels, Linear, Logistic, Node, Quantity, Surrogate, Tree

LIGHT_PENALTY = 1_000
"""scikit-learn's C, the inverse of the penalty's strength."""
TOLERATED_EXCESS = 0.01


def tree_nodes(model: DecisionTreeClassifier, actions: np.ndarray) -> list[Node]:
    """`actions` has one for each of the model's classes."""
    fitted = model.tree_
    return [
        Node(action=actions[fitted.value[i, 0].argmax()])
        if fitted.children_left[i] < 0
        else Node(
            quantity=Quantity(feature=fitted.feature[i]),
            threshold=fitted.threshold[i],
            low=fitted.children_left[i],
            high=fitted.children_right[i],
        )
        for i in range(fitted.node_count)
    ]


def fit_cart(states: np.ndarray, actions: np.ndarray, labels: Labels, leaves: int | None = None) -> Tree:
    model = DecisionTreeClassifier(random_state=0, max_leaf_nodes=leaves).fit(states, actions)
    return Tree(labels=labels, nodes=tree_nodes(model, model.classes_))


def fit_tree(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> Tree:
    return fit_cart(states, actions, labels)


def fit_linear(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> Linear:
    model = LinearRegression().fit(states.astype(np.float64), actions)
    weights = np.where(np.ptp(states, axis=0) > 0, model.coef_, 0.0)
    rounding = settings.rounding or "floor"
    return Linear(labels=labels, intercepts=[model.intercept_], weights=[weights.tolist()], rounding=rounding)


def _published_logistic(states: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    model = LogisticRegression(solver="saga", max_iter=10_000, random_state=0).fit(states, actions)
    return model.coef_, model.intercept_


def _standardised_logistic(states: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unscaled, the penalty would silence a feature of small range, such as CartPole's angle."""
    scaler = StandardScaler().fit(states)
    model = LogisticRegression(C=LIGHT_PENALTY, max_iter=10_000).fit(scaler.transform(states), actions)
    weights = model.coef_ / scaler.scale_
    return weights, model.intercept_ - weights @ scaler.mean_


def fit_logistic(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> Logistic:
    classes = np.unique(actions)
    weights = np.zeros((len(classes), states.shape[1]))
    intercepts = np.zeros(len(classes))
    if len(classes) > 1:
        recipe = _standardised_logistic if settings.logistic == "standardised" else _published_logistic
        with warnings.catch_warnings():
            # The published recipe seldom converges; `has_converged` judges that better than the solver does.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            rows, offsets = recipe(states.astype(np.float64), actions)
        # With two classes scikit-learn keeps only the second one's row.
        weights[-len(rows) :] = rows
        intercepts[-len(rows) :] = offsets
    return Logistic(labels=labels, classes=classes.tolist(), intercepts=intercepts.tolist(), weights=weights.tolist())


def _penalised_loss(log_probabilities: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    likelihood = log_probabilities[np.arange(len(classes)), classes].sum()
    return float((weights**2).sum() / 2 - likelihood)


def has_converged(model: Logistic, states: np.ndarray, actions: np.ndarray) -> bool:
    """Whether the model's penalised loss on its own states is within 1% of the least possible.

    On unscaled features the published solver, SAGA, takes such small steps that it reports success far from the
    optimum. So the fit is judged by its loss, against that of Newton's method on the same problem.
    """
    if len(model.classes) < 2:
        return True
    classes = np.searchsorted(model.classes, actions)
    with warnings.catch_warnings(action="ignore"):
        best = LogisticRegression(solver="newton-cholesky", tol=1e-8, max_iter=1_000).fit(states, classes)
        least = _penalised_loss(best.predict_log_proba(states), classes, best.coef_)
    own = _penalised_loss(special.log_softmax(model.sums(states), axis=1), classes, np.array(model.weights))
    return own <= least * (1 + TOLERATED_EXCESS)


FITTERS: dict[str, Callable[[np.ndarray, np.ndarray, Labels, RunSettings], Surrogate]] = {
    "tree": fit_tree,
    "linear": fit_linear,
    "logistic": fit_logistic,
}
"""The models that every run fits to its boundary states."""


def fit_all(states: np.ndarray, actions: np.ndarray, labels: Labels, settings: RunSettings) -> dict[str, Surrogate]:
    """Fit each model in `FITTERS`.

    Args:
        states: A row for each state.
        actions: The action to learn in each.
        labels: The inputs' and actions' names.
        settings: Choose the linear model's rounding and the logistic model's recipe.

    Returns:
        The models, by name.
    """
    return {name: fit(states, actions, labels, settings) for name, fit in FITTERS.items()}
