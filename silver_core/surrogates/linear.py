"""A linear regression of the action's index."""

from typing import Literal

import numpy as np

from silver_core.surrogates.base import Affine

# A regression through every one of its points gives 5.9999999 as often as 6, and both must floor to 6.
SLACK = 1e-6


class Linear(Affine):
    kind: Literal["linear"] = "linear"
    rounding: Literal["floor", "round"] = "floor"

    @property
    def shift(self) -> float:
        return 0.5 if self.rounding == "round" else 0.0

    def sum_names(self) -> list[str]:
        return ["Score"]

    def decide(self, sums: np.ndarray) -> np.ndarray:
        return np.floor(sums[:, 0] + (self.shift + SLACK)).clip(0, len(self.labels.actions) - 1).astype(np.int64)

    def decision_rule(self) -> str:
        how = "down" if self.rounding == "floor" else "to the nearest whole number"
        numbered = ", ".join(f"{index} {name}" for index, name in enumerate(self.labels.actions))
        return f"Round the score {how} and take the nearest numbered action: {numbered}."

    def _python_decision(self) -> list[str]:
        return [f"return min(max(int((sums[0] + {self.shift + SLACK}) // 1), 0), len(ACTIONS) - 1)"]
