"""Estimates and tests that treat both participants and stimuli as samples.

Trials fall into cells, such as one explanation in one phase, and an effect is a weighted sum of cells' averages. It
comes from a mixed model with crossed random effects where that model's test can be trusted, and from Clark's (1973)
quasi-F elsewhere. This file imports nothing of SILVER Lab's, because the download for a paper carries a copy of it.
"""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

try:
    import glmm
except ImportError:  # It has no wheel for Linux on ARM.
    glmm = None

Measure = Literal["accuracy", "time"]

MIXED_MODEL = "mixed model"
REDUCED_MODEL = "reduced mixed model"
QUASI_F = "quasi-F"
NO_GLMM = "the package glmm, which fits the mixed models, is not installed"
NOT_CONVERGED = "the model did not converge"
ONE_STIMULUS = "one stimulus, so this holds for that one alone"
FIXED_STIMULI = "the stimuli are taken as fixed, so the variance is over participants alone"

FACTORS = ["explanation", "run", "phase"]
RANDOM_EFFECTS = (
    *("participant", "participant:shown", "participant:run", "participant:shown:run"),
    *("stimulus", "stimulus:shown", "stimulus:run", "stimulus:shown:run"),
)

FEWEST_FOR_MODEL = 10
"""Participants and stimuli that each cell needs before the model's variances are reliable enough for a Wald test."""
FEW_STIMULI = f"fewer than {FEWEST_FOR_MODEL} stimuli"
FEWEST_OF_EACH_ANSWER = 5
"""Right and wrong answers that each cell needs for its log odds to be well estimated."""
LARGEST_SD = 3.0
"""In logits. Beyond it, some people were always right or always wrong, and Laplace's approximation fails."""
SMALLEST_SD = 1e-3
MOST_CROSSED_LEVELS = 600
"""A fit's time grows with the cube of this number."""

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()


def average_accuracy(logit: np.ndarray | float, sd: float) -> np.ndarray:
    """The accuracy over all participants and stimuli, whose log odds spread around `logit` with this SD."""
    return special.expit(np.add.outer(logit, sd * _NODES)) @ _NODE_WEIGHTS


def _accuracy_slope(logit: np.ndarray, sd: float) -> np.ndarray:
    accuracy = special.expit(np.add.outer(logit, sd * _NODES))
    return (accuracy * (1 - accuracy)) @ _NODE_WEIGHTS


@dataclass(frozen=True)
class EffectEstimate:
    """A share of right answers or a number of seconds, or a difference between such."""

    estimate: float
    se: float
    df: float
    method: str
    note: str = ""
    """Why the full model was not used."""
    limits: tuple[float, float] = (-np.inf, np.inf)
    """What the true value can be. The interval is cut there."""

    def margin(self, level: float = 0.95) -> float:
        return float(special.stdtrit(self.df, (1 + level) / 2) * self.se)

    @property
    def low(self) -> float:
        return max(self.limits[0], self.estimate - self.margin())

    @property
    def high(self) -> float:
        return min(self.limits[1], self.estimate + self.margin())

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.estimate) / self.se))

    def p_equivalence(self, bound: float) -> float:
        """Two one-sided tests that the true difference lies within plus or minus `bound`."""
        return float(special.stdtr(self.df, (abs(self.estimate) - bound) / self.se))


@dataclass(frozen=True)
class JointTest:
    """An F-test that several effects are all zero."""

    f: float
    df1: float
    df2: float
    method: str
    note: str = ""

    @property
    def p(self) -> float:
        return float(special.fdtrc(self.df1, self.df2, self.f))


@dataclass(frozen=True)
class Model:
    formula: str
    coefficients: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Each cell's log odds, or mean log seconds. NaN for a cell that was left out of the fit."""
    covariance: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    sds: Mapping[str, float] = field(default_factory=dict)
    """The standard deviation of each random effect."""
    failure: str = ""

    @property
    def total_sd(self) -> float:
        return float(np.linalg.norm(list(self.sds.values())))

    @property
    def dropped(self) -> list[str]:
        """The random effects whose variance is estimated at zero. The fit is that of the model without them."""
        return [term for term, sd in self.sds.items() if sd < SMALLEST_SD]


def _codes(*columns: np.ndarray | pd.Series) -> np.ndarray:
    """A number from 0 for each combination of values."""
    combined = np.zeros(len(columns[0]), int)
    for column in columns:
        numbers = pd.factorize(column, use_na_sentinel=False)[0]
        combined = pd.factorize(combined * (numbers.max() + 1) + numbers)[0]
    return combined


def shown(trials: pd.DataFrame) -> np.ndarray:
    """A number for each explanation, and one more for all trials that came before any had been studied."""
    return _codes(np.where(trials.phase.isin(["before"]), -1, _codes(trials.explanation)))


def _is_fully_crossed(groups: Mapping[str, np.ndarray], unit: str) -> bool:
    """Whether a unit meets an explanation with several agents, and an agent with several explanations."""
    pairings = _codes(groups[unit], groups["explanation"], groups["run"]).max()
    return all(pairings > _codes(groups[unit], groups[factor]).max() for factor in ("explanation", "run"))


def _random_effects(groups: Mapping[str, np.ndarray]) -> dict[str, int]:
    """An intercept for each unit and a slope for whatever varies within it, each with its number of levels."""
    terms: dict[str, np.ndarray] = {}
    for term in RANDOM_EFFECTS:
        unit, *factors = term.split(":")
        if len(factors) > 1 and not _is_fully_crossed(groups, unit):
            continue
        levels = _codes(*(groups[name] for name in (unit, *factors)))
        is_new = not any(np.array_equal(levels, earlier) for earlier in terms.values())
        if is_new and 1 < levels.max() + 1 < len(levels):
            terms[term] = levels
    return {term: int(levels.max() + 1) for term, levels in terms.items()}


def _converged_fit(data: Mapping[str, object], formula: Sequence[str], measure: Measure) -> "glmm.Fit | None":
    family = "binomial" if measure == "accuracy" else "gaussian"
    with warnings.catch_warnings():
        # What the library warns of is read from the fit, and reported with the result.
        warnings.simplefilter("ignore", glmm.DiagnosticWarning)
        try:
            fit = glmm.fit(data, " + ".join(formula), family, wald_se="rx", satterthwaite=False, anova_test="Wald")
        except ValueError:
            # glmm 0.6.2 raises this, in place of clearing its flag, on a few degenerate fits.
            return None
    return fit if fit.converged and np.isfinite(fit.vcov).all() else None


class Crossed:
    """The analysis of one measure in one task."""

    def __init__(self, trials: pd.DataFrame, measure: Measure, fixed_stimuli: bool = False) -> None:
        """
        Args:
            trials: One row a trial, with `participant`, `stimulus`, the `FACTORS`, and `correct` or `rt_ms`.
            measure: Accuracy is modelled as log odds, and time as log seconds.
            fixed_stimuli: Whether the question is about these very stimuli, so that only participants are a sample.
        """
        self.measure = measure
        self.fixed_stimuli = fixed_stimuli
        if measure == "accuracy":
            self.outcome = trials.correct.to_numpy(float)
        else:
            self.outcome = np.log(np.maximum(trials.rt_ms.to_numpy(float), 1) / 1000)
        self.units = {name: _codes(trials[name]) for name in ("participant", "stimulus")}
        factors = {name: _codes(trials[name]) for name in ("explanation", "run")}
        self.groups = self.units | factors | {"shown": shown(trials)}
        self.cell = _codes(*(trials[name] for name in FACTORS))
        first_rows = np.unique(self.cell, return_index=True)[1]
        self.cells = trials.iloc[first_rows][FACTORS].reset_index(drop=True)
        """One row a cell. Weights and coefficients follow this order."""
        self.sizes = np.bincount(self.cell)
        self.means = np.bincount(self.cell, self.outcome) / self.sizes
        self.counts = {unit: self._by_cell(unit, np.ones(len(trials))) for unit in self.units}

    def with_outcome(self, outcome: np.ndarray) -> "Crossed":
        """The same design with other answers, which is quicker than starting anew."""
        other = copy(self)
        other.outcome = outcome
        other.means = np.bincount(self.cell, outcome) / self.sizes
        vars(other).pop("model", None)
        return other

    def _by_cell(self, unit: str, values: np.ndarray) -> np.ndarray:
        """Sums, with a row for each participant or stimulus and a column for each cell."""
        members, cells = self.units[unit], len(self.sizes)
        return np.bincount(members * cells + self.cell, values, (members.max() + 1) * cells).reshape(-1, cells)

    def fewest(self, unit: str, weights: np.ndarray) -> int:
        """How many participants, or stimuli, the smallest of the weighted cells has."""
        return int(np.count_nonzero(self.counts[unit][:, weights != 0], axis=0).min())

    def shares_stimuli(self, weights: np.ndarray) -> bool:
        """Whether any stimulus was met on both sides of a contrast."""
        met = self.counts["stimulus"] > 0
        return bool((met[:, weights > 0].any(axis=1) & met[:, weights < 0].any(axis=1)).any())

    def varies(self) -> np.ndarray:
        """For each cell, whether its trials differ at all."""
        return np.bincount(self.cell, np.abs(self.outcome - self.means[self.cell])) / self.sizes > 1e-9

    @cached_property
    def model(self) -> Model:
        """Logistic by Laplace's method, or linear by REML, with one coefficient a cell."""
        # A cell that is all right or all wrong has infinite log odds (separation), and says nothing of the variances.
        # Leaving it out gives the limit that the fit would tend to, whichever optimiser is used.
        is_fitted = self.varies() | (self.measure == "time")
        rows = is_fitted[self.cell]
        outcome = "correct" if self.measure == "accuracy" else "log_seconds"
        if not self.varies().any():
            return Model(f"{outcome} ~ 0 + cell", failure="the trials do not vary within any cell")
        groups = {name: _codes(codes[rows]) for name, codes in self.groups.items()}
        terms = _random_effects(groups)
        formula = " + ".join([f"{outcome} ~ 0 + cell", *(f"(1 | {term})" for term in terms)])
        # The solver is much faster when one of the participants' slopes is written as nested.
        nested = [term for term in terms if term.startswith("participant")][:2]
        crossed = [term for term in terms if term not in nested]
        if not terms:
            return Model(formula, failure="no participant or stimulus has a second trial")
        if sum(terms[term] for term in crossed) > MOST_CROSSED_LEVELS:
            return Model(formula, failure="too many random effects to fit within a minute")
        if glmm is None:
            return Model(formula, failure=NO_GLMM)
        # glmm cannot parse a term of three factors, so each crossed term is a column of its own.
        columns = {term.replace(":", "_"): _codes(*(groups[name] for name in term.split(":"))) for term in crossed}
        written = [*(term.replace("participant:", "participant/") for term in nested[-1:]), *columns]
        indicators = {f"cell{index}": (self.cell[rows] == index) * 1.0 for index in np.flatnonzero(is_fitted)}
        factors = {name: pd.Categorical(codes) for name, codes in (groups | columns).items()}
        data = factors | indicators | {"y": self.outcome[rows]}
        fit = _converged_fit(data, ["y ~ 0", *indicators, *(f"(1 | {term})" for term in written)], self.measure)
        if fit is None:
            return Model(formula, failure=NOT_CONVERGED)
        sds = {term: float(np.sqrt(variances[0])) for term, variances in zip(terms, fit.varcorr, strict=True)}
        if self.measure == "accuracy" and max(sds.values()) > LARGEST_SD:
            return Model(formula, failure=f"a random effect's SD was above {LARGEST_SD:g} logits")
        coefficients = np.full(len(is_fitted), np.nan)
        coefficients[is_fitted] = fit.beta
        covariance = np.full((len(is_fitted), len(is_fitted)), np.nan)
        covariance[np.ix_(is_fitted, is_fitted)] = fit.vcov
        return Model(formula, coefficients, covariance, sds)

    def _reason_not_to_model(self, weights: np.ndarray) -> str:
        if self.fixed_stimuli:
            return FIXED_STIMULI
        if self.fewest("stimulus", weights) < FEWEST_FOR_MODEL:
            return FEW_STIMULI
        if self.fewest("participant", weights) < FEWEST_FOR_MODEL:
            return f"fewer than {FEWEST_FOR_MODEL} participants in one cell"
        rarer_answers = np.rint(np.minimum(self.means, 1 - self.means) * self.sizes)
        if self.measure == "accuracy" and rarer_answers[weights != 0].min() < FEWEST_OF_EACH_ANSWER:
            return f"fewer than {FEWEST_OF_EACH_ANSWER} right, or wrong, answers"
        return self.model.failure

    def _effective_number(self, unit: str, weights: np.ndarray) -> float:
        """How many participants or stimuli of equal influence an effect rests on."""
        influence = self.counts[unit] @ (weights / self.sizes) ** 2
        return float(influence.sum() ** 2 / (influence**2).sum())

    def _degrees_of_freedom(self, unit: str, weights: np.ndarray) -> float:
        """The effective number of participants or stimuli, less one for each separate group of them."""
        groups = np.linalg.matrix_rank(self.counts[unit][:, weights != 0] > 0)
        return float(max(1, self._effective_number(unit, weights) - groups))

    def _limits(self, weights: np.ndarray) -> tuple[float, float]:
        """What a weighted sum of shares can be."""
        if self.measure == "time":
            return -np.inf, np.inf
        return round(float(weights[weights < 0].sum()), 12), round(float(weights[weights > 0].sum()), 12)

    def _modelled(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The weighted cells' accuracies or log seconds by the model, their covariance, and its degrees of freedom."""
        model, used = self.model, weights != 0
        values, covariance = model.coefficients[used], model.covariance[np.ix_(used, used)]
        freedoms = {unit: self._degrees_of_freedom(unit, weights) for unit in self.units}
        if self.measure == "accuracy":
            slopes = _accuracy_slope(values, model.total_sd)
            values = average_accuracy(values, model.total_sd)
            # Maximum likelihood divides by n where an unbiased variance divides by its degrees of freedom.
            correction = max(self._effective_number(unit, weights) / freedoms[unit] for unit in self.units)
            covariance = correction * covariance * np.outer(slopes, slopes)
        return values, covariance, min(freedoms.values())

    def _model_method(self) -> tuple[str, str]:
        """The method's name and its note."""
        dropped = self.model.dropped
        return (REDUCED_MODEL, f"singular fit, so without {', '.join(dropped)}") if dropped else (MIXED_MODEL, "")

    def _from_model(self, weights: np.ndarray) -> EffectEstimate:
        values, covariance, df = self._modelled(weights)
        own = gradient = weights[weights != 0]
        if self.measure == "time":
            values = np.exp(values)
            gradient = own * values
        se = float(np.sqrt(gradient @ covariance @ gradient))
        return EffectEstimate(float(own @ values), se, df, *self._model_method(), self._limits(weights))

    def _influence(self, unit: str) -> np.ndarray:
        """Each participant's or stimulus's pull on each cell's mean, with Bell and McCaffrey's correction."""
        residuals = self._by_cell(unit, self.outcome - self.means[self.cell])
        others_share = np.maximum(1 - self.counts[unit] / self.sizes, 1e-12)
        return residuals / np.sqrt(others_share) / self.sizes

    def _variance_over(self, unit: str, gradient: np.ndarray) -> float:
        """An effect's variance if only this unit were sampled. With a row for each of several effects, their sum."""
        return float(((self._influence(unit) @ gradient.T) ** 2).sum())

    def _noise(self) -> np.ndarray:
        """The variance of each cell's mean if all trials were independent."""
        if self.measure == "time":
            return np.bincount(self.cell, (self.outcome - self.means[self.cell]) ** 2) / self.sizes**2
        # Agresti and Caffo's variance. As a floor, it keeps an interval open when everyone is right.
        shrunk = (self.means * self.sizes + 1) / (self.sizes + 2)
        return shrunk * (1 - shrunk) / (self.sizes + 2)

    def _quasi_f_variance(self, weights: np.ndarray, gradient: np.ndarray, reason: str) -> tuple[float, float, str]:
        """The variances over participants and over stimuli, less the trials' own noise, which both contain.

        Returns:
            That variance, Satterthwaite's degrees of freedom, and the result's note.
        """
        noise = float((gradient**2 @ self._noise()).sum())
        floor = noise if self.measure == "accuracy" else 1e-18
        parts = np.array([max(self._variance_over(unit, gradient), floor) for unit in self.units])
        freedoms = np.array([self._degrees_of_freedom(unit, weights) for unit in self.units])
        if self.fixed_stimuli or self.fewest("stimulus", weights) == 1:
            return float(parts[0]), float(freedoms[0]), FIXED_STIMULI if self.fixed_stimuli else ONE_STIMULUS
        variance = max(parts.sum() - noise, parts.max())
        df = np.clip(variance**2 / (parts**2 / freedoms).sum(), freedoms.min(), freedoms.sum())
        return float(variance), float(df), reason

    def quasi_f(self, weights: np.ndarray, reason: str = "") -> EffectEstimate:
        """A weighted sum of the cells' plain averages, with Clark's variance. `reason` is why no model is used."""
        values = self.means if self.measure == "accuracy" else np.exp(self.means)
        gradient = weights if self.measure == "accuracy" else weights * values
        variance, df, note = self._quasi_f_variance(weights, gradient, reason)
        se = float(np.sqrt(variance))
        return EffectEstimate(float(weights @ values), se, df, QUASI_F, note, self._limits(weights))

    def joint_test(self, contrasts: np.ndarray, use_model: bool = True) -> JointTest:
        """Test that several contrasts are all zero, in accuracy or in log seconds.

        The statistic is their sum of squares over the sum of their variances, with Box's degrees of freedom. A Wald
        test would invert their covariance, which few participants or stimuli estimate too poorly.

        Args:
            contrasts: Orthogonal rows of equal length, each with a weight for every row of `cells`.
            use_model: With False, the quasi-F is used whatever the data allow.
        """
        weights = np.linalg.norm(contrasts, axis=0)
        reason = self._reason_not_to_model(weights) if use_model else "no model was asked for"
        if reason:
            estimates, method = contrasts @ self.means, QUASI_F
            variance, df2, note = self._quasi_f_variance(weights, contrasts, reason)
            sampled = ["participant"] if note in (FIXED_STIMULI, ONE_STIMULUS) else list(self.units)
            pulls = np.vstack([self._influence(unit) for unit in sampled]) @ contrasts.T
            covariance = pulls.T @ pulls if pulls.any() else np.eye(len(contrasts))
        else:
            values, of_cells, df2 = self._modelled(weights)
            own = contrasts[:, weights != 0]
            estimates, covariance = own @ values, own @ of_cells @ own.T
            variance = float(np.trace(covariance))
            method, note = self._model_method()
        df1 = float(np.trace(covariance) ** 2 / (covariance**2).sum())
        return JointTest(float(estimates @ estimates / variance), df1, df2, method, note)

    def effect(self, weights: np.ndarray) -> EffectEstimate:
        """A weighted sum of the cells' averages, from the mixed model where it can be trusted and else by quasi-F.

        Args:
            weights: One for each row of `cells`: 1 and -1 for a difference, or shares of 1 for an average.
        """
        reason = self._reason_not_to_model(weights)
        return self.quasi_f(weights, reason) if reason else self._from_model(weights)

    def interval(self, weights: np.ndarray) -> tuple[float, float]:
        """The 95% interval of an average, which stays within what a share or a time can be."""
        effect = self.effect(weights)
        if self.measure == "time":
            factor = np.exp(effect.margin() / effect.estimate)
            return float(effect.estimate / factor), float(effect.estimate * factor)
        share = effect.estimate
        rows = np.flatnonzero(weights[self.cell])
        if not np.ptp(self.outcome[rows]):
            # Answers that are all alike have no variance to go by. Take that of the same answers with one changed,
            # so that 60 of 60 is never less convincing than 59.
            changed = self.outcome.copy()
            changed[rows[0]] = 1 - changed[rows[0]]
            share = self.outcome[rows[0]]
            effect = self.with_outcome(changed).quasi_f(weights)
        # Wilson's interval, at the effective sample size: the independent trials that would give this standard error.
        effective_size = effect.estimate * (1 - effect.estimate) / effect.se**2
        spread = (effect.margin() / effect.se) ** 2 / effective_size
        margin = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
        centre = share + spread / 2
        low, high = np.round([(centre - margin) / (1 + spread), (centre + margin) / (1 + spread)], 12).clip(0, 1)
        return float(low), float(high)
