"""On-manifold Shapley values: a coalition is worth the mean output of the visited states that agree on it.

Continuous features agree when they share a quantile bin (cohort Shapley; Mase, Owen and Seiler, 2019).
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

from silver_core.errors import SilverError
from silver_core.schema.arrays import Attributions
from silver_core.shapley import kernels

MOST_EXACT_FEATURES = 20
PERMUTATIONS = 64
STATES_PER_TASK = 128

Solver = Callable[[slice], tuple[np.ndarray, np.ndarray]]


def bin_codes(states: np.ndarray, bins: int, weights: np.ndarray) -> np.ndarray:
    codes = np.empty(states.shape, np.uint8)
    for feature, column in enumerate(states.T):
        edges = np.unique(column)[:-1]
        if len(edges) >= bins:
            quantiles = np.quantile(column, np.arange(1, bins) / bins, weights=weights, method="inverted_cdf")
            # A feature that mostly sits at its maximum would otherwise have one bin.
            edges = np.unique(np.minimum(quantiles, edges[-1]))
        codes[:, feature] = np.searchsorted(edges, column)
    return codes


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and each row's set."""
    packed = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
    return np.unique(packed, return_index=True, return_inverse=True)[1:]


def _exact_solver(codes: np.ndarray, own: np.ndarray, reference_codes: np.ndarray, reference: np.ndarray) -> Solver:
    n, depth = codes.shape[1], int(max(codes.max(), reference_codes.max())).bit_length()

    def planes(of: np.ndarray) -> np.ndarray:
        return np.array([(of >> plane & 1) @ (1 << np.arange(n)) for plane in range(depth)], np.uint32)

    # Single precision is twice as fast, and is exact for whole numbers whose sums stay below 2^24.
    whole = not (reference % 1).any() and not (own % 1).any()
    precision = np.float32 if whole and np.abs(reference).sum() + np.abs(own).max() < 2**24 else np.float64
    mine, own = np.ascontiguousarray(planes(codes).T), own.astype(precision)
    # An odd count gains a feature on which all states agree; it changes no other feature's value.
    shared = planes(reference_codes), reference.astype(precision), kernels.coalition_weights(n + n % 2)
    return lambda rows: (kernels.exact(mine[rows], own[rows], *shared)[:, :n], np.zeros(len(own[rows])))


def _sampled_solver(
    codes: np.ndarray, own: np.ndarray, reference_codes: np.ndarray, reference: np.ndarray, seed: int
) -> Solver:
    by_feature = np.ascontiguousarray(reference_codes.T)

    def solve(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        shape = (len(own[rows]), PERMUTATIONS, codes.shape[1])
        orders = np.random.default_rng([seed, rows.start]).random(shape).argsort(axis=2)
        gains = kernels.sampled(codes[rows], own[rows], by_feature, reference, orders)
        return gains.mean(axis=1), gains.std(axis=1, ddof=1).max(axis=1) / np.sqrt(PERMUTATIONS)

    return solve


def cohort_values(
    codes: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    explained: np.ndarray,
    reference: np.ndarray,
    seed: int = 0,
    report: Callable[[float], None] = lambda share: None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cohort Shapley values of one output.

    Args:
        codes: Each state's bin in each feature.
        outputs: The number to explain in each state.
        weights: Each state's weight in a cohort's mean.
        explained: The rows to explain.
        reference: The rows that cohorts are drawn from.
        seed: Fixes the sampled orders, where there are too many features for exact values.
        report: Called with the share done.

    Returns:
        The values, base values and standard errors of the `explained` rows.
    """
    masses = np.column_stack([outputs * weights, weights])
    own = masses[explained] * ~np.isin(explained, reference)[:, None]
    base = np.divide(*(masses[reference].sum(axis=0) + own).T)
    values, live = np.zeros((len(explained), codes.shape[1])), np.flatnonzero(np.ptp(codes, axis=0))
    if not len(live):
        return values, base, np.zeros(len(explained))
    codes = codes[:, live]
    cells, cell_of = _distinct(codes[reference])
    cell_masses = np.column_stack([np.bincount(cell_of, column) for column in masses[reference].T])
    cases, case_of = _distinct(np.column_stack([codes[explained], own.view(np.uint8)]))
    game = np.ascontiguousarray(codes[explained[cases]]), own[cases], codes[reference[cells]], cell_masses
    solve = _exact_solver(*game) if len(live) <= MOST_EXACT_FEATURES else _sampled_solver(*game, seed)
    tasks = [slice(start, start + STATES_PER_TASK) for start in range(0, len(cases), STATES_PER_TASK)]
    solved = []
    pool = ThreadPoolExecutor(effective_n_jobs(-1))
    try:
        for result in pool.map(solve, tasks):
            solved.append(result)
            report(len(solved) / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    values[:, live], errors = (np.concatenate(part)[case_of] for part in zip(*solved, strict=True))
    return values, base, errors


def policy_values(
    codes: np.ndarray, targets: np.ndarray, chosen: np.ndarray, rows: np.ndarray, reference: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `cohort_values`, where each state has its own output to explain: column `chosen[row]` of `targets`."""
    values = np.zeros((len(rows), codes.shape[1]))
    base, errors = np.zeros((2, len(rows)))
    for target in np.unique(chosen[rows]):
        group = chosen[rows] == target
        found = cohort_values(codes, targets[:, target], np.ones(len(codes)), rows[group], reference, seed)
        values[group], base[group], errors[group] = found
    return values, base, errors


def sample_rows(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.permutation(count)[:most])


def on_manifold(
    states: ArrayLike,
    outputs: ArrayLike,
    *,
    bins: int = 4,
    weights: ArrayLike | None = None,
    reference: int = 20_000,
    seed: int = 0,
) -> Attributions:
    """On-manifold (cohort) Shapley values of an output, in every state.

    They are exact for up to 20 varying features, and sampled above that.

    Args:
        states: An (m, n) table.
        outputs: The (m,) numbers to explain.
        bins: Quantile bins for each feature. A feature with no more distinct values than this keeps each as a bin.
        weights: Each state's share of the occupancy; by default, equal.
        reference: The most states that cohorts are drawn from. A cohort always holds the explained state too.
        seed: Fixes the reference states and the sampling.

    Returns:
        `.values` (m, n), `.base` (m,) and the standard errors `.errors` (m,), which are zero where values are exact.
    """
    table, explained = np.asarray(states, float), np.asarray(outputs, float)
    shares = np.ones(explained.shape) if weights is None else np.asarray(weights, float)
    if table.ndim != 2 or not table.size or not explained.shape == shares.shape == table.shape[:1]:
        raise SilverError(f"Give (m, n) states with m outputs and weights, not {table.shape} and {explained.shape}.")
    if not all(np.isfinite(array).all() for array in (table, explained, shares)):
        raise SilverError("The states, outputs or weights hold NaN or infinity. Remove those rows.")
    if shares.min() < 0 or not shares.any() or not 2 <= bins <= 256 or reference < 1:
        raise SilverError("Give weights of zero or more and not all zero, 2 to 256 bins, and a reference above zero.")
    codes, rows = bin_codes(table, bins, shares), np.arange(len(table))
    # A state of no weight still has to fill a cohort that would otherwise be empty.
    shares = np.where(shares > 0, shares, shares[shares > 0].min() * 1e-12)
    chosen = sample_rows(len(table), reference, np.random.default_rng(seed))
    values, base, errors = cohort_values(codes, explained, shares, rows, chosen, seed)
    return Attributions(rows, values, base, explained, errors, "on-manifold", "given")
