"""Shapley values of a policy: what is explained (Eq. 2 or 3), and by which method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from silver_core.schema.arrays import Attributions
from silver_core.schema.cards import Outputs
from silver_core.schema.settings import ShapleySettings
from silver_core.shapley.cohort import bin_codes, cohort_values, sample_rows
from silver_core.shapley.rounded import commonest_rows, rounded_codes, rounded_values

Report = Callable[[float], None]

BACKGROUND = 100
MOST_INTERVENTIONAL = 2_000
MOST_ENUMERATED_FEATURES = 8


@dataclass(frozen=True)
class ExplainedPolicy:
    """What is needed of the policy that is explained."""

    head: Callable[[np.ndarray], np.ndarray]
    outputs: Outputs
    as_seen: Callable[[np.ndarray], np.ndarray] = np.asarray
    """Features in the units that the policy itself reads."""

    def explained(self, outputs: np.ndarray, action: int | None) -> np.ndarray:
        """The greedy action's index (Eq. 2), the probability of `action` (Eq. 3), or that control itself."""
        if self.outputs == "controls":
            return outputs[:, action].astype(float)
        greedy = outputs.argmax(axis=1)
        if action is None:
            return greedy.astype(float)
        if self.outputs == "logits":
            return softmax(outputs.astype(float), axis=1)[:, action]
        # Q-values define no probabilities, so those are 1 and 0.
        return (greedy == action).astype(float)


def _interventional(
    policy: ExplainedPolicy, action: int | None, states: np.ndarray, background: np.ndarray, seed: int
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


class _Method(NamedTuple):
    rows: np.ndarray
    """The states that it explains by default."""
    solve: Callable[[np.ndarray, int | None, Report], tuple[np.ndarray, np.ndarray, np.ndarray]]
    """Values, base values and errors of some rows, for an action's probability or else the index."""


@dataclass(frozen=True)
class _Task:
    policy: ExplainedPolicy
    features: np.ndarray
    outputs: np.ndarray
    settings: ShapleySettings
    collected: int
    """How many of the first rows are the run's own states."""
    seed: int

    def on_manifold(self, rng: np.random.Generator) -> _Method:
        reference = sample_rows(self.collected, self.settings.reference, rng)
        ones = np.ones(len(self.features))
        codes = bin_codes(self.features, self.settings.bins, ones)

        def solve(rows: np.ndarray, action: int | None, report: Report) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            target = self.policy.explained(self.outputs, action)
            return cohort_values(codes, target, ones, rows, reference, self.seed, report)

        return _Method(sample_rows(self.collected, self.settings.explained, rng), solve)

    def interventional(self, rng: np.random.Generator) -> _Method:
        background = self.features[sample_rows(self.collected, BACKGROUND, rng)]

        def solve(rows: np.ndarray, action: int | None, report: Report) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            return _interventional(self.policy, action, self.features[rows], background, self.seed)

        return _Method(sample_rows(self.collected, min(self.settings.explained, MOST_INTERVENTIONAL), rng), solve)

    def rounded(self, rng: np.random.Generator) -> _Method:
        codes = rounded_codes(self.policy.as_seen(self.features))

        def solve(rows: np.ndarray, action: int | None, report: Report) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            target = self.policy.explained(self.outputs, action)
            return rounded_values(codes, target, rows), np.full(len(rows), target.mean()), np.zeros(len(rows))

        return _Method(commonest_rows(codes[: self.collected], self.settings.explained, rng), solve)


_METHODS = {"on-manifold": _Task.on_manifold, "interventional": _Task.interventional, "rounded": _Task.rounded}


def explain(
    policy: ExplainedPolicy,
    features: np.ndarray,
    outputs: np.ndarray,
    settings: ShapleySettings,
    named_action: int | None,
    seed: int,
    report: Report,
    newcomers: int = 0,
) -> Attributions:
    """Shapley values of a policy's output, for a sample of its states.

    Args:
        policy: The policy's head, and what its outputs are.
        features: A row for each state.
        outputs: The policy's Q-values, logits or controls in each state.
        settings: The method, the target and the sizes of the samples.
        named_action: The action whose probability, or the control whose value, is explained. None follows the agent's.
        seed: Fixes the samples.
        report: Called with the share done.
        newcomers: If above zero, that many last rows are explained, with the rows before them as the reference.

    Returns:
        The attributions, with the rows that they belong to.
    """
    task = _Task(policy, features, outputs, settings, len(features) - newcomers, seed)
    method = _METHODS[settings.method](task, np.random.default_rng(seed))
    rows = np.arange(task.collected, len(features)) if newcomers else method.rows
    groups: dict[int | None, np.ndarray] = {named_action: np.arange(len(rows))}
    if settings.target == "probability" and named_action is None:
        taken = outputs[rows].argmax(axis=1)
        groups = {int(action): np.flatnonzero(taken == action) for action in np.unique(taken)}
    values = np.zeros((len(rows), features.shape[1]))
    base, explained, errors = np.zeros((3, len(rows)))
    done = 0
    for action, group in groups.items():

        def report_group(share: float, done: int = done, size: int = len(group)) -> None:
            report((done + share * size) / len(rows))

        values[group], base[group], errors[group] = method.solve(rows[group], action, report_group)
        explained[group] = policy.explained(outputs[rows[group]], action)
        done += len(group)
    return Attributions(rows, values, base, explained, errors, settings.method, settings.target)
