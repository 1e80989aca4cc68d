"""Compiled loops for cohort Shapley values. They release the GIL, so threads share the states among them."""

from math import comb

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def coalition_weights(n: int) -> np.ndarray:
    """Eq. 1 regrouped by coalition, for a table of worths cut into rows of 2^(n/2).

    With w(s) = 1 / (n·C(n−1, s)), feature i gets the sum of worth(S)·(w(|S|−1) + w(|S|)) over the
    coalitions S that hold it, less a constant that all features share. Entry [k, column] is that factor
    for a row whose own index has k bits set.
    """
    w = np.array([0.0, *(1 / (n * comb(n - 1, size)) for size in range(n)), 0.0])
    sizes = np.arange(n // 2 + 1)[:, None] + np.bitwise_count(np.arange(1 << n // 2))
    return w[sizes] + w[sizes + 1]


@_compiled
def _superset_pass(source: np.ndarray, target: np.ndarray) -> None:
    """Sum supersets over the index's two lowest bits, and rotate those bits to the top.

    Rotating gives every pass the same long loop, which vectorises; n/2 passes restore the order.
    """
    quarter = len(source) // 4
    neither, first, second, both = (
        target[:quarter],
        target[quarter : 2 * quarter],
        target[2 * quarter : 3 * quarter],
        target[3 * quarter :],
    )
    for i in range(quarter):
        a, b, c, d = source[4 * i], source[4 * i + 1], source[4 * i + 2], source[4 * i + 3]
        neither[i], first[i], second[i], both[i] = (a + c) + (b + d), b + d, c + d, d


@_compiled
def _weigh(totals: np.ndarray, sizes: np.ndarray, factors: np.ndarray, values: np.ndarray) -> None:
    half, side = len(values) // 2, factors.shape[1]
    columns = np.zeros(side)
    values[:] = 0
    for row in range(side):
        bits = 0
        for bit in range(half):
            bits += row >> bit & 1
        row_totals, row_sizes, row_factors = totals[row * side :], sizes[row * side :], factors[bits]
        row_sum = 0.0
        for column in range(side):
            term = np.float64(row_totals[column]) / np.float64(row_sizes[column]) * row_factors[column]
            columns[column] += term
            row_sum += term
        for bit in range(half):
            values[half + bit] += row_sum * (row >> bit & 1)
    for column in range(side):
        for bit in range(half):
            values[bit] += columns[column] * (column >> bit & 1)
    # The shared constant follows from the values having to sum to the full cohort's mean less the overall mean.
    span = np.float64(totals[-1]) / np.float64(sizes[-1]) - np.float64(totals[0]) / np.float64(sizes[0])
    values -= (values.sum() - span) / len(values)


@_compiled
def exact(
    planes: np.ndarray, own: np.ndarray, reference_planes: np.ndarray, reference: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """Values for an even number of features. Bit i of plane p is bit p of feature i's bin.

    `own` and `reference` hold a weighted output and a weight for each state.
    """
    n = 2 * (len(factors) - 1)
    full = np.uint32((1 << n) - 1)
    totals, sizes = np.empty(1 << n, reference.dtype), np.empty(1 << n, reference.dtype)
    spare, masks = np.empty_like(totals), np.empty(len(reference), np.uint32)
    values = np.empty((len(planes), n))
    for state in range(len(planes)):
        masks[:] = full
        for plane in range(planes.shape[1]):
            mine, theirs = planes[state, plane], reference_planes[plane]
            for other in range(len(masks)):
                masks[other] &= ~(theirs[other] ^ mine)
        totals[:] = 0
        sizes[:] = 0
        totals[full], sizes[full] = own[state, 0], own[state, 1]
        for other in range(len(masks)):
            mask = masks[other]
            totals[mask] += reference[other, 0]
            sizes[mask] += reference[other, 1]
        for _ in range(n // 2):
            _superset_pass(totals, spare)
            totals, spare = spare, totals
        for _ in range(n // 2):
            _superset_pass(sizes, spare)
            sizes, spare = spare, sizes
        _weigh(totals, sizes, factors, values[state])
    return values


@_compiled
def sampled(
    codes: np.ndarray, own: np.ndarray, reference_codes: np.ndarray, reference: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    """Each feature's marginal contribution along each of a state's orders, as (states, orders, features)."""
    gains = np.zeros(orders.shape)
    everyone = np.arange(len(reference))
    cohort = np.empty_like(everyone)
    for state in range(len(codes)):
        start = (reference[:, 0].sum() + own[state, 0]) / (reference[:, 1].sum() + own[state, 1])
        for draw in range(orders.shape[1]):
            members, worth = everyone, start
            for feature in orders[state, draw]:
                total, size, kept = own[state, 0], own[state, 1], 0
                for other in members:
                    if reference_codes[feature, other] == codes[state, feature]:
                        total, size = total + reference[other, 0], size + reference[other, 1]
                        cohort[kept] = other
                        kept += 1
                gains[state, draw, feature] = total / size - worth
                members, worth = cohort[:kept], total / size
    return gains
