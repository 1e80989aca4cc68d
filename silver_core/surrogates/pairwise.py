"""The original SILVER's policy: one linear boundary for each pair of clusters, and a vote among them."""

from typing import Literal

import numpy as np

from silver_core.surrogates.base import Affine


class Pairwise(Affine):
    kind: Literal["pairwise"] = "pairwise"
    pairs: tuple[tuple[int, int], ...]
    cluster_actions: tuple[int, ...]

    def sum_names(self) -> list[str]:
        actions = [self.labels.actions[action] for action in self.cluster_actions]
        return [f"Cluster {i + 1} ({actions[i]}) against {j + 1} ({actions[j]})" for i, j in self.pairs]

    def decide(self, sums: np.ndarray) -> np.ndarray:
        winners = np.where(sums > 0, *np.array(self.pairs).T)
        votes = [(winners == cluster).sum(axis=1) for cluster in range(len(self.cluster_actions))]
        return np.array(self.cluster_actions)[np.argmax(votes, axis=0)]

    def decision_rule(self) -> str:
        return "A sum above zero votes for its first cluster, any other for its second. Take the winner's action."

    def _python_decision(self) -> list[str]:
        return [
            f"pairs = {list(self.pairs)}",
            "winners = [first if total > 0 else second for total, (first, second) in zip(sums, pairs)]",
            f"return {list(self.cluster_actions)}[max(sorted(set(winners)), key=winners.count)]",
        ]
