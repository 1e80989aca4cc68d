"""A tree of at most so many leaves that minimises the summed cost of its actions.

Greedy growth alone wastes leaves. So the tree is grown too large, every split is re-chosen in turn given
the subtrees below it (TAO; Carreira-Perpiñán and Tavallali, 2018), and the best subtree within the leaf
budget is found by dynamic programming. That cycle repeats from the best tree so far.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count

import numpy as np
from numba import njit

from silver_core.surrogates import Labels, Node, Quantity, Tree
from silver_core.surrogates.base import shown

THRESHOLDS = 63
MOST_PAIRED_FEATURES = 24
GROWTH = (3.0, 1.5, 2.0, 1.25, 1.5)
"""How far past the leaf budget each cycle grows."""


@njit(cache=True)
def _histogram(codes: np.ndarray, rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    sums = np.zeros((n, codes.shape[1], THRESHOLDS + 1))
    for i in range(len(rows)):
        row, table = codes[rows[i]], sums[groups[i]]
        for quantity in range(len(row)):
            table[quantity, row[quantity]] += weights[i]
    return sums


@dataclass(frozen=True)
class Branch:
    action: int = 0
    quantity: int = 0
    cut: int = 0
    children: tuple["Branch", ...] = ()


def candidate_quantities(n_features: int, paired: bool) -> list[Quantity]:
    """Single features come first, so that they win ties."""
    pairs = combinations(range(min(n_features, MOST_PAIRED_FEATURES) if paired else 0), 2)
    singles = [Quantity(feature=i) for i in range(n_features)]
    return singles + [Quantity(feature=i, other=j, sign=sign) for i, j in pairs for sign in (-1, 1)]


def quantile_cuts(values: np.ndarray) -> np.ndarray:
    """Cuts at quantiles, rounded as they will be shown, so that the drawn tree is exactly the stored one."""
    sample = np.sort(values[:: max(1, len(values) // 5_000)])
    cuts = sample[(np.arange(1, THRESHOLDS + 1) * len(sample)) // (THRESHOLDS + 1)]
    return np.unique([shown(cut) for cut in (sample[0], *cuts[1:]) if cut < sample[-1]] or [shown(sample[-1])])


class Search:
    """The search for a cheap tree over fixed states. Each quantity is binned once, so that a split is a histogram."""

    most_depth = math.inf
    """The most questions on the way to a leaf."""

    def __init__(
        self, states: np.ndarray, costs: np.ndarray, quantities: list[Quantity], cuts: list[np.ndarray] | None = None
    ) -> None:
        """`cuts` are the thresholds to try for each quantity; by default, its quantiles."""
        self.quantities, self.costs = quantities, costs
        columns = np.asfortranarray(states)
        self.cuts = cuts or [quantile_cuts(quantity.of(columns)) for quantity in quantities]
        self.columns = np.array(
            [
                np.searchsorted(cuts, q.of(columns)).astype(np.uint8)
                for q, cuts in zip(quantities, self.cuts, strict=True)
            ]
        )
        self.codes = np.ascontiguousarray(self.columns.T)
        self.usable = np.arange(THRESHOLDS + 1) < np.array([len(cuts) for cuts in self.cuts])[:, None]
        self.best_actions, self.stakes = costs.argmin(axis=1), costs.mean(axis=1, dtype=np.float64)

    def sides(self, branch: Branch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low = self.columns[branch.quantity][rows] <= branch.cut
        return rows[low], rows[~low]

    def leaf(self, rows: np.ndarray) -> tuple[float, Branch]:
        totals = self.costs[rows].sum(axis=0, dtype=np.float64)
        return float(totals.min()), Branch(action=int(totals.argmin()))

    def losses(self, branch: Branch, rows: np.ndarray) -> np.ndarray:
        if not branch.children:
            return self.costs[rows, branch.action]
        low, losses = self.columns[branch.quantity][rows] <= branch.cut, np.empty(len(rows))
        losses[low], losses[~low] = (
            self.losses(branch.children[0], rows[low]),
            self.losses(branch.children[1], rows[~low]),
        )
        return losses

    def best_split(self, rows: np.ndarray) -> tuple[float, Branch]:
        """The gain and the split that most lower weighted Gini impurity, which can fall where the cost does not."""
        low = _histogram(self.codes, rows, self.best_actions[rows], self.stakes[rows], self.costs.shape[1]).cumsum(
            axis=2
        )
        purities = [(side**2).sum(axis=0) / (side.sum(axis=0) + 1e-9) for side in (low, low[:, :, -1:] - low)]
        gains = np.where(self.usable, purities[0] + purities[1] - purities[0][0, -1], 0)
        quantity, cut = np.unravel_index(gains.argmax(), gains.shape)
        return float(gains.max()), Branch(quantity=int(quantity), cut=int(cut))

    def grow(self, root: Branch, everything: np.ndarray, leaves: int) -> Branch:
        """Split the most promising leaf, again and again. A place in the tree is its path from the root."""
        branches: dict[tuple[int, ...], Branch] = {}
        frontier: list[tuple[float, int, tuple[int, ...], Branch, np.ndarray]] = []
        order = count()

        def add(place: tuple[int, ...], branch: Branch, rows: np.ndarray) -> None:
            branches[place] = branch
            for side, (child, part) in enumerate(zip(branch.children, self.sides(branch, rows), strict=False)):
                add((*place, side), child, part)
            if not branch.children:
                gain, split = self.best_split(rows) if len(place) < self.most_depth else (0.0, branch)
                heapq.heappush(frontier, (-gain, next(order), place, split, rows))

        def assemble(place: tuple[int, ...]) -> Branch:
            branch = branches[place]
            return (
                replace(branch, children=(assemble((*place, 0)), assemble((*place, 1)))) if branch.children else branch
            )

        add((), root, everything)
        while len(frontier) < leaves and frontier[0][0] < -1e-6:
            _, _, place, split, rows = heapq.heappop(frontier)
            add(place, replace(split, children=tuple(self.leaf(part)[1] for part in self.sides(split, rows))), rows)
        return assemble(())

    def retune(self, branch: Branch, rows: np.ndarray) -> Branch:
        """Re-choose each split, top down, as the one that sends states to the cheaper subtree."""
        if not len(rows):
            return branch
        if not branch.children:
            return self.leaf(rows)[1]
        saving = self.losses(branch.children[1], rows) - self.losses(branch.children[0], rows)
        matters = np.flatnonzero(saving)
        if len(matters):
            saved = _histogram(self.codes, rows[matters], np.zeros(len(matters), np.int64), saving[matters], 1)[
                0
            ].cumsum(1)
            options = np.where(self.usable, [saved, saved[:, -1:] - saved], -np.inf)
            swap, quantity, cut = np.unravel_index(options.argmax(), options.shape)
            if options.max() > saved[branch.quantity, branch.cut] + 1e-6:
                branch = Branch(0, int(quantity), int(cut), branch.children[:: -1 if swap else 1])
        return replace(branch, children=tuple(map(self.retune, branch.children, self.sides(branch, rows))))

    def prunings(self, branch: Branch, rows: np.ndarray, leaves: int) -> dict[int, tuple[float, Branch]]:
        """The cheapest subtree for each number of leaves. Only those that beat every smaller one are kept."""
        best = {1: self.leaf(rows)}
        if not branch.children:
            return best
        parts = self.sides(branch, rows)
        if not len(parts[0]) or not len(parts[1]):
            return self.prunings(branch.children[not len(parts[0])], rows, leaves)
        lows, highs = (self.prunings(child, part, leaves) for child, part in zip(branch.children, parts, strict=True))
        joined = [(i + j, lows[i][0] + highs[j][0], i, j) for i in lows for j in highs if i + j <= leaves]
        for size, loss, i, j in sorted(joined):
            if loss < best[max(best)][0] - 1e-6:
                best[size] = loss, replace(branch, children=(lows[i][1], highs[j][1]))
        return best

    def pruned(self, branch: Branch, rows: np.ndarray, leaves: int) -> tuple[float, Branch]:
        options = self.prunings(branch, rows, leaves)
        return options[max(options)]

    def improved(self, start: Branch, rows: np.ndarray, leaves: int, growths: Sequence[float]) -> tuple[float, Branch]:
        """The cheapest tree, and its cost, after one cycle for each of the growths."""
        best = self.pruned(start, rows, leaves)
        for growth in growths:
            branch = self.retune(self.grow(best[1], rows, int(leaves * growth) + 1), rows)
            branch = self.pruned(self.retune(branch, rows), rows, leaves)[1]
            branch = self.retune(self.retune(branch, rows), rows)
            best = min(best, self.pruned(branch, rows, leaves), key=lambda option: option[0])
        return best

    def nodes(self, branch: Branch, index: int = 0) -> list[Node]:
        if not branch.children:
            return [Node(action=branch.action)]
        low = self.nodes(branch.children[0], index + 1)
        high = self.nodes(branch.children[1], index + 1 + len(low))
        quantity, threshold = self.quantities[branch.quantity], self.cuts[branch.quantity][branch.cut]
        return [Node(quantity=quantity, threshold=threshold, low=index + 1, high=index + 1 + len(low)), *low, *high]

    def branch(self, tree: Tree, index: int = 0) -> Branch:
        node = tree.nodes[index]
        if node.quantity is None:
            return Branch(action=node.action or 0)
        quantity = self.quantities.index(node.quantity)
        cut = int(np.abs(self.cuts[quantity] - node.threshold).argmin())
        return Branch(0, quantity, cut, (self.branch(tree, node.low), self.branch(tree, node.high)))


def fit_cost_tree(
    states: np.ndarray, costs: np.ndarray, labels: Labels, leaves: int, start: Tree | None = None
) -> Tree:
    """Fit a tree that minimises the summed cost of its actions.

    Args:
        states: A row for each state.
        costs: `costs[s, a]` is the cost of taking action a in state s.
        labels: The inputs' and actions' names. Over features, a split may also test the sum or difference of two.
        leaves: The most leaves.
        start: A tree to improve on, such as the last round's.

    Returns:
        The cheapest tree found.
    """
    search = Search(states, costs, candidate_quantities(states.shape[1], paired=labels.source == "features"))
    rows = np.arange(len(states))
    best = search.improved(search.branch(start) if start else Branch(), rows, leaves, GROWTH[bool(start) :])
    return Tree(labels=labels, nodes=search.nodes(best[1]))
