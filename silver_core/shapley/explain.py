"""Shapley values of a policy: what is explained (Eq. 2 or 3), and by which method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from silver_core.schema.arrays import Attributions
from silver_core.schema.settings import ShapleySettings
from silver_core.shapley.cohort import bin_codes, cohort_values, sample_rows

BACKGROUND = 100
MOST_INTERVENTIONAL = 2_000
MOST_ENUMERATED_FEATURES = 8


@dataclass(frozen=True)
class Policy:
    head: Callable[[np.ndarray], np.ndarray]
    stochastic: bool
    """Whether the outputs are logits. Action values define no probabilities, so those are 1 and 0."""

    def explained(self, outputs: np.ndarray, action: int | None) -> np.ndarray:
        """The greedy action's index (Eq. 2), or the probability of `action` (Eq. 3)."""
        greedy = outputs.argmax(axis=1)
        if action is None:
            return greedy.astype(float)
        return (
            softmax(outputs.astype(float), axis=1)[:, action] if self.stochastic else (greedy == action).astype(float)
        )


def _interventional(
    policy: Policy, action: int | None, states: np.ndarray, background: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    import shap  # slow to import, and needed by this option alone

    def model(rows: np.ndarray) -> np.ndarray:
        return policy.explained(policy.head(rows), action)

    masker = shap.maskers.Independent(background, max_samples=len(background))
    if states.shape[1] <= MOST_ENUMERATED_FEATURES:
        result, error = shap.explainers.Exact(model, masker)(states, silent=True), 0.0
    else:
        explainer = shap.explainers.Permutation(model, masker, seed=seed)
        result, error = explainer(states, max_evals=4 * (2 * states.shape[1] + 1), silent=True), np.nan
    return result.values, result.base_values, np.full(len(states), error)


def explain(
    policy: Policy,
    features: np.ndarray,
    outputs: np.ndarray,
    settings: ShapleySettings,
    named_action: int | None,
    seed: int,
    report: Callable[[float], None],
    guests: int = 0,
) -> Attributions:
    """Explain a sample of the rows; or, with `guests`, that many last rows against those before them."""
    rng, hosts = np.random.default_rng(seed), len(features) - guests
    on_manifold = settings.method == "on-manifold"
    reference = sample_rows(hosts, settings.reference if on_manifold else BACKGROUND, rng)
    most = settings.explained if on_manifold else min(settings.explained, MOST_INTERVENTIONAL)
    rows = np.arange(hosts, len(features)) if guests else sample_rows(hosts, most, rng)
    ones = np.ones(len(features))
    codes = bin_codes(features, settings.bins, ones)
    taken = outputs[rows].argmax(axis=1)
    groups: dict[int | None, np.ndarray] = {named_action: np.arange(len(rows))}
    if settings.target == "probability" and named_action is None:
        groups = {int(action): np.flatnonzero(taken == action) for action in np.unique(taken)}
    values, (base, explained, errors) = np.zeros((len(rows), features.shape[1])), np.zeros((3, len(rows)))
    done = 0
    for action, group in groups.items():

        def report_group(share: float, done: int = done, size: int = len(group)) -> None:
            report((done + share * size) / len(rows))

        target = policy.explained(outputs, action)
        if on_manifold:
            result = cohort_values(codes, target, ones, rows[group], reference, seed, report_group)
        else:
            result = _interventional(policy, action, features[rows[group]], features[reference], seed)
        (values[group], base[group], errors[group]), explained[group] = result, target[rows[group]]
        done += len(group)
    return Attributions(rows, values, base, explained, errors, settings.method, settings.target)
