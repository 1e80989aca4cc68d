"""How much importance pure noise gets. In a small cohort, any column gains by helping to single the state out."""

import numpy as np

from silver_core.shapley.cohort import policy_values, sample_rows

DRAWS = 5
STATES_PER_DRAW = 300


def last_columns_share(values: np.ndarray) -> float:
    """The last column's importance, divided by that of all the other columns of Shapley values together."""
    importance = np.abs(values).mean(axis=0)
    others = importance[:-1].sum()
    return float(importance[-1] / others) if others > 1e-9 else 0.0


def noise_share(codes: np.ndarray, targets: np.ndarray, chosen: np.ndarray, bins: int, most: int, seed: int) -> float:
    """A planted column's importance, as a share of all the real columns' together: the highest of several draws.

    An added column dilutes every other, so a share, unlike a level, carries over to the values without it.

    Args:
        codes: Each state's bin in each real column.
        targets: Outputs to explain, one column each.
        chosen: Which of the `targets` is explained in each state.
        bins: How many equally likely values the planted column takes.
        most: The most reference states.
        seed: Fixes the noise and the samples.
    """
    rng = np.random.default_rng(seed)
    reference = sample_rows(len(codes), most, rng)
    shares = []
    for _ in range(DRAWS):
        planted = np.column_stack([codes, rng.integers(bins, size=len(codes), dtype=np.uint8)])
        rows = sample_rows(len(codes), STATES_PER_DRAW, rng)
        values, _, _ = policy_values(planted, targets, chosen, rows, reference, seed)
        shares.append(last_columns_share(values))
    return max(shares)
