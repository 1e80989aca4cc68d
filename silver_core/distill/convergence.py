"""Whether the published logistic recipe reached its optimum.

On unscaled features its solver, SAGA, takes such small steps that it reports success far from the optimum. So the
fit is judged by its loss, against that of Newton's method on the same problem.
"""

import warnings

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from silver_core.surrogates import Logistic

TOLERATED_EXCESS = 0.01


def _penalised_loss(log_probabilities: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    likelihood = log_probabilities[np.arange(len(classes)), classes].sum()
    return float((weights**2).sum() / 2 - likelihood)


def has_converged(model: Logistic, states: np.ndarray, actions: np.ndarray) -> bool:
    """Whether the model's penalised loss on its own states is within 1% of the least possible."""
    if len(model.classes) < 2:
        return True
    classes = np.searchsorted(model.classes, actions)
    with warnings.catch_warnings(action="ignore"):
        best = LogisticRegression(solver="newton-cholesky", tol=1e-8, max_iter=1_000).fit(states, classes)
        least = _penalised_loss(best.predict_log_proba(states), classes, best.coef_)
    own = _penalised_loss(special.log_softmax(model.sums(states), axis=1), classes, np.array(model.weights))
    return own <= least * (1 + TOLERATED_EXCESS)
