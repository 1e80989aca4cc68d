"""Intervals and tests for a study. The participant is always the unit; trials are never treated as independent."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower
from statsmodels.stats.proportion import proportion_confint

from silver_core.schema.cards import Estimate

RESAMPLES = 2_000


def _resampled(statistic: Callable[[np.ndarray], np.ndarray], n: int) -> np.ndarray:
    """The statistic of each row of a (resamples, n) array of participants' indices."""
    return statistic(np.random.default_rng(0).integers(n, size=(RESAMPLES, n)))


def _expanded_tail(n: int) -> float:
    """A bootstrap's spread is too narrow in small samples; this tail area makes up for it (Hesterberg, 2015)."""
    return float(stats.norm.cdf(-np.sqrt(n / (n - 1)) * stats.t.ppf(0.975, n - 1)))


def accuracy_interval(correct: np.ndarray, asked: np.ndarray) -> Estimate:
    """Wilson's interval, at the number of independent trials that resampling participants shows them to be worth.

    Percentiles of the resamples would shrink to a point when everyone is right, which is common here.
    """
    n, accuracy = len(correct), correct.sum() / asked.sum()
    variance = _resampled(lambda rows: correct[rows].sum(axis=1) / asked[rows].sum(axis=1), n).var()
    worth = np.clip(accuracy * (1 - accuracy) / variance, n, asked.sum()) if variance > 1e-15 else n
    low, high = proportion_confint(accuracy * worth, worth, 2 * _expanded_tail(n), "wilson")
    return Estimate(mean=accuracy, low=low, high=high)


def median_interval(values: np.ndarray, owners: np.ndarray) -> Estimate:
    """The median of all values, with percentiles from resampling their owners, numbered from 0."""
    order, n = np.argsort(values), owners.max() + 1

    def medians(rows: np.ndarray) -> np.ndarray:
        running = (np.bincount(row, minlength=n)[owners[order]].cumsum() for row in rows)
        return values[order][[np.searchsorted(counts, counts[-1] / 2) for counts in running]]

    low, high = np.quantile(_resampled(medians, n), [_expanded_tail(n), 1 - _expanded_tail(n)])
    return Estimate(mean=np.median(values), low=low, high=high)


@dataclass(frozen=True)
class Difference:
    estimate: Estimate
    effect: Estimate
    """Hedges' g between participants; d_z, corrected alike, within."""
    p: float


def difference(first: np.ndarray, second: np.ndarray, paired: bool) -> Difference | None:
    """Welch's or the paired t-test on one value a participant. None when the values do not vary."""
    if paired:
        spread, freedom, precision = np.std(first - second, ddof=1), len(first) - 1, 1 / len(first)
    else:
        freedom, precision = len(first) + len(second) - 2, 1 / len(first) + 1 / len(second)
        spread = np.sqrt((len(first) * first.var() + len(second) * second.var()) / freedom)
    if spread < 1e-12:
        return None
    mean = first.mean() - second.mean()
    samples = [first - second] if paired else [first, second]
    shares = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    null = stats.t(shares.sum() ** 2 / (shares**2 / [len(s) - 1 for s in samples]).sum(), scale=np.sqrt(shares.sum()))
    effect = mean / spread * (1 - 3 / (4 * freedom - 1))
    margin = stats.norm.ppf(0.975) * np.sqrt(precision + effect**2 / (2 * freedom))
    return Difference(
        Estimate(mean=mean, low=mean + null.ppf(0.025), high=mean + null.ppf(0.975)),
        Estimate(mean=effect, low=effect - margin, high=effect + margin),
        float(2 * null.sf(abs(mean))),
    )


def signed_rank_p(differences: np.ndarray) -> float:
    """Wilcoxon's test, with ties at zero left out."""
    moved = differences[differences != 0]
    return float(stats.wilcoxon(moved).pvalue) if len(moved) > 1 else 1.0


def sample_size(effect: float, power: float, comparisons: int, paired: bool) -> int:
    """Completions for each condition, or in all when paired. Holm's first step tests at 0.05 / comparisons."""
    solver = TTestPower() if paired else TTestIndPower()
    return ceil(solver.solve_power(effect_size=effect, power=power, alpha=0.05 / max(1, comparisons)))
