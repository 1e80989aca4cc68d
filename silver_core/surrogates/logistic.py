"""A multinomial logistic regression: one score for each action that it has seen."""

from typing import Literal

import numpy as np

from silver_core.surrogates.base import Affine


class Logistic(Affine):
    kind: Literal["logistic"] = "logistic"
    classes: tuple[int, ...]

    def sum_names(self) -> list[str]:
        return [self.labels.actions[action] for action in self.classes]

    def decide(self, sums: np.ndarray) -> np.ndarray:
        return np.array(self.classes)[sums.argmax(axis=1)]

    def decision_rule(self) -> str:
        return "Take the action with the highest score."

    def _python_decision(self) -> list[str]:
        return [f"return {list(self.classes)}[sums.index(max(sums))]"]
