"""The original SILVER's Shapley values: states agree on a feature when it is the same to two decimals."""

from math import comb

import numpy as np
import pandas as pd

from silver_core.shapley.noise import last_columns_share

DECIMALS = 2


def rounded_codes(states: np.ndarray) -> np.ndarray:
    return np.round(states * 10.0**DECIMALS).astype(np.int64)


def _cohorts(codes: np.ndarray) -> np.ndarray:
    """A number for each row, the same for equal rows."""
    cohorts = np.zeros(len(codes), np.int64)
    for column in codes.T:
        cohorts = _split(cohorts, column)
    return cohorts


def _split(cohorts: np.ndarray, column: np.ndarray) -> np.ndarray:
    values, distinct = pd.factorize(column)
    return pd.factorize(cohorts * len(distinct) + values)[0]


def commonest_rows(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """One row for each of the commonest rounded states. Ties are broken at random."""
    _, first_rows, visits = np.unique(_cohorts(codes), return_index=True, return_counts=True)
    return np.sort(first_rows[np.lexsort((rng.random(len(visits)), -visits))[:count]])


def rounded_values(codes: np.ndarray, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Exact values of these rows. A coalition is worth the mean output of all states that agree on it."""
    n = codes.shape[1]
    values = np.zeros((len(rows), n))

    def visit(members: list[int], cohorts: np.ndarray) -> None:
        worth = (np.bincount(cohorts, outputs) / np.bincount(cohorts))[cohorts[rows]]
        size = len(members)
        for feature in range(n):
            if feature in members:
                values[:, feature] += worth / (n * comb(n - 1, size - 1))
            else:
                values[:, feature] -= worth / (n * comb(n - 1, size))
        for feature in range(max(members, default=-1) + 1, n):
            visit([*members, feature], _split(cohorts, codes[:, feature]))

    visit([], np.zeros(len(codes), np.int64))
    return values


def noise_share(codes: np.ndarray, outputs: np.ndarray, rows: np.ndarray, seed: int) -> float:
    """The importance of a permuted copy of the most finely divided column, as a share of the real columns'."""
    finest = max(codes.T, key=lambda column: len(np.unique(column)))
    planted = np.column_stack([codes, np.random.default_rng(seed).permutation(finest)])
    return last_columns_share(rounded_values(planted, outputs, rows))
