"""Algorithm 1 of SILVER with RL-guided labelling, up to the labelled boundary states."""

import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from silver_core.schema.arrays import Attributions, BoundarySet, Rollouts
from silver_core.schema.settings import BoundarySettings

COMMON_SHARE = 0.1


def squared_distances(vectors: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return np.array([((vectors - centroid) ** 2).sum(axis=1) for centroid in centroids])


def cluster(vectors: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Centroids and each vector's cluster. There are fewer than k when the vectors are too alike."""
    # One thread, since the order in which threads add their parts changes the last bits.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = KMeans(min(k, len(vectors)), n_init=1, random_state=seed).fit(vectors)
    used, clusters = np.unique(model.labels_, return_inverse=True)
    return model.cluster_centers_[used], clusters


def _nearest_distinct(gaps: np.ndarray, vectors: np.ndarray, count: int) -> list[int]:
    """The rows with the smallest gaps. States in the same bins share a vector, which counts once."""
    if count == 1:
        return [int(gaps.argmin())]
    nearest: dict[bytes, int] = {}
    for row in np.argsort(gaps, kind="stable"):
        nearest.setdefault(vectors[row].tobytes(), int(row))
        if len(nearest) == count:
            break
    chosen = list(nearest.values())
    # Few features make few distinct vectors, so top up with other states that share the chosen ones.
    others = np.setdiff1d(np.arange(len(gaps)), chosen)
    missing = min(count - len(chosen), len(others))
    return chosen + others[np.linspace(0, len(others) - 1, missing).astype(int)].tolist()


def cluster_count(episodes: Rollouts, choices: Sequence[str], settings: BoundarySettings) -> int:
    """One for each action; or, as in the original SILVER, one for each that the agent really uses."""
    if settings.clusters == "all actions":
        return len(choices)
    return max(2, int((np.bincount(episodes.actions) >= COMMON_SHARE * len(episodes)).sum()))


def _within_band(gaps: np.ndarray, count: int, band: float, rng: np.random.Generator) -> list[int]:
    """Rows drawn from the share `band` with the smallest gaps. The very nearest crowd into a few bins."""
    nearest = np.lexsort((rng.random(len(gaps)), gaps))[: max(count, round(band * len(gaps)))]
    return rng.permutation(nearest)[:count].tolist()


def find_boundary(
    attributions: Attributions, actions: np.ndarray, n_actions: int, points: int, seed: int, band: float = 0.0
) -> BoundarySet:
    """Cluster the Shapley vectors, and find the states on the boundary between each pair of clusters (Eq. 5).

    Args:
        attributions: The Shapley vectors.
        actions: The agent's action in every state that `attributions.rows` may point to.
        n_actions: How many clusters to make.
        points: The fewest boundary states wanted, shared equally among the pairs.
        seed: Fixes the clustering and the draw.
        band: If above zero, a pair's states are drawn from this share of the nearest, and not the very nearest.

    Returns:
        The boundary states, labelled both by the agent and by the nearer cluster.
    """
    vectors, taken = attributions.values, actions[attributions.rows]
    centroids, clusters = cluster(vectors, n_actions, seed)
    cluster_actions = np.array([np.bincount(taken[clusters == k]).argmax() for k in range(len(centroids))])
    distances = squared_distances(vectors, centroids)
    pairs = list(combinations(range(len(centroids)), 2)) or [(0, 0)]
    per_pair = -(-points // len(pairs))
    rng = np.random.default_rng(seed)

    def points_of(i: int, j: int) -> list[int]:
        gaps = np.abs(distances[i] - distances[j])
        spread = band and per_pair > 1
        return _within_band(gaps, per_pair, band, rng) if spread else _nearest_distinct(gaps, vectors, per_pair)

    found = np.array([(row, i, j) for i, j in pairs for row in points_of(i, j)])
    chosen, first, second = found.T
    nearer = np.where(distances[first, chosen] <= distances[second, chosen], first, second)
    return BoundarySet(
        rows=attributions.rows[chosen],
        pairs=found[:, 1:],
        labels=taken[chosen],
        geometric_labels=cluster_actions[nearer],
        centroids=centroids,
        cluster_actions=cluster_actions,
        clusters=clusters,
    )
