"""95% intervals. Each takes one value per independent unit: an episode, a seed or a participant."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from silver_core.schema.cards import Estimate

CONFIDENCE = 0.95


def _around(
    centre: float, residuals: np.ndarray, bounds: tuple[float, float], confidence: float = CONFIDENCE
) -> Estimate:
    n = len(residuals)
    if n < 2:
        return Estimate(mean=centre)
    margin = float(special.stdtrit(n - 1, (1 + confidence) / 2) * residuals.std(ddof=1) / np.sqrt(n))
    return Estimate(mean=centre, low=max(bounds[0], centre - margin), high=min(bounds[1], centre + margin))


def mean_interval(
    values: ArrayLike, bounds: tuple[float, float] = (-np.inf, np.inf), confidence: float = CONFIDENCE
) -> Estimate:
    """Student's t interval. One of several looks at growing data needs a higher `confidence`."""
    sample = np.asarray(values, float)
    return _around(float(sample.mean()), sample, bounds, confidence)


def ratio_interval(tops: ArrayLike, bottoms: ArrayLike, bounds: tuple[float, float] = (0, 1)) -> Estimate:
    """Sum over sum, such as agreeing steps over steps, with the delta method's interval across units."""
    top, bottom = np.asarray(tops, float), np.asarray(bottoms, float)
    ratio = float(top.sum() / bottom.sum())
    return _around(ratio, (top - ratio * bottom) / bottom.mean(), bounds)


def direction(difference: Estimate) -> int:
    """1 or -1 when the interval lies wholly on that side of zero, else 0."""
    if difference.low is None or difference.high is None:
        return 0
    return int(difference.low > 0) - int(difference.high < 0)


def flattened(name: str, estimate: Estimate | None, mean_suffix: str = "") -> dict[str, float | None]:
    """An estimate as the plain values `NAME`, `NAME_low` and `NAME_high`, for JSON or a table's row.

    Args:
        name: What was estimated.
        estimate: Without one, all three values are None.
        mean_suffix: Added to the mean's key, as in `return_mean`.
    """
    mean, low, high = (estimate.mean, estimate.low, estimate.high) if estimate else (None, None, None)
    return {f"{name}{mean_suffix}": mean, f"{name}_low": low, f"{name}_high": high}
