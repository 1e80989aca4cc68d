"""Which concepts a learned feature tracks. These are associations, not causes."""

import numpy as np

BINS = 12
FOLDS = 4
SHUFFLES = 19
MARGIN = 0.05
"""A feature tracks a variable when its R² is this far above the permutation baseline."""
MOST_EPISODES = 64


def _codes(column: np.ndarray) -> np.ndarray:
    edges = np.unique(column)[:-1]
    if len(edges) >= BINS:
        edges = np.unique(np.quantile(column, np.arange(1, BINS) / BINS, method="inverted_cdf"))
    return np.searchsorted(edges, column)


def _held_out_r2(features: np.ndarray, codes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """(features, variables): R² of predicting a feature by its mean in the variable's bin, fitted on other folds."""
    centred = features - features.mean(axis=0)
    total = (centred**2).sum(axis=0)
    scores = []
    for column in codes.T:
        cells = folds * BINS + column
        counts = np.bincount(cells, minlength=FOLDS * BINS).reshape(FOLDS, BINS, 1)
        sums = np.stack([np.bincount(cells, f, FOLDS * BINS) for f in centred.T], axis=1).reshape(FOLDS, BINS, -1)
        predicted = (sums.sum(axis=0) - sums) / np.maximum(counts.sum(axis=0) - counts, 1)
        explained = (2 * predicted * sums - counts * predicted**2).sum(axis=(0, 1))
        scores.append(np.divide(explained, total, out=np.zeros_like(total), where=total > 0))
    return np.array(scores).T


def track(
    features: np.ndarray, variables: np.ndarray, lengths: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Score how well each concept predicts each feature, against a permutation baseline.

    Neighbouring frames are nearly the same, so folds hold whole episodes. A permutation gives each episode the concepts
    of another, from a random step on, since episodes on the same route would otherwise still match. The baseline is the
    best of all concepts in 19 permutations, so an unrelated feature beats it about one time in 20.

    Args:
        features: A row for each step of consecutive episodes.
        variables: The concepts at the same steps.
        lengths: The number of steps in each episode.
        rng: Draws the permutations.

    Returns:
        The held-out R² as a (features, concepts) array, and each feature's baseline.
    """
    lengths = lengths[:MOST_EPISODES]
    starts, episodes = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(lengths)), lengths)
    steps, folds = np.arange(len(episodes)) - starts[episodes], episodes % FOLDS
    features = np.asfortranarray(features[: len(episodes)], np.float64)
    codes = np.column_stack([_codes(column) for column in variables[: len(episodes)].T])
    baselines = []
    for _ in range(SHUFFLES):
        cycle = rng.permutation(len(lengths))
        partner = np.roll(cycle, 1)[np.argsort(cycle)][episodes]
        shuffled = codes[starts[partner] + (steps + rng.integers(lengths)[partner]) % lengths[partner]]
        baselines.append(_held_out_r2(features, shuffled, folds).max(axis=1))
    return _held_out_r2(features, codes, folds), np.max(baselines, axis=0)
