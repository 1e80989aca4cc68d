"""A run's Shapley values with all that their plots need, and the importance that pure noise would get."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from silver_core.files.documents import Document
from silver_core.runs.run import Run
from silver_core.schema.arrays import Attributions, BoundarySet


class NoiseFloor(Document):
    share: float
    """The importance of a planted column of pure noise, over that of all the real columns together."""


def noise_path(run: Run, control: int = 0) -> Path:
    return run.extra(f"noise-{control + 1}.json" if control else "noise.json")


@dataclass(frozen=True, eq=False)
class ShapleyView:
    attributions: Attributions
    boundary: BoundarySet
    names: tuple[str, ...]
    """The players of the Shapley values: features, concepts or groups of concepts."""
    levels: np.ndarray
    """The value of each of these in each explained state."""
    level_names: tuple[str, ...]
    """What each level measures. A group's is its leading concept."""
    taken: np.ndarray
    """The agent's choice in each explained state."""
    choices: tuple[str, ...]
    noise: NoiseFloor | None
    """None for a run that was made before the floor was measured."""
    subject: str = "feature"
    choice: str = "action"

    @property
    def importance(self) -> np.ndarray:
        return np.abs(self.attributions.values).mean(axis=0)

    @property
    def floor(self) -> float | None:
        """The importance that pure noise gets."""
        return self.noise.share * float(self.importance.sum()) if self.noise else None

    @property
    def floor_share(self) -> float | None:
        """The floor as a share of the greatest importance."""
        return None if self.floor is None else self.floor / (float(self.importance.max()) or 1)

    @property
    def clears(self) -> np.ndarray:
        """Whether each importance is above the floor."""
        return self.importance > (-1 if self.floor is None else self.floor)

    def where_taken(self, choice: int) -> "ShapleyView":
        """Only the states in which the agent made this choice, for a ranking of what drives it."""
        kept, found = self.taken == choice, self.attributions
        attributions = replace(found, **{name: getattr(found, name)[kept] for name in found.SHAPES})
        return replace(self, attributions=attributions, levels=self.levels[kept], taken=self.taken[kept])

    def floor_sentence(self) -> str:
        if self.floor_share is None:
            return "What pure noise would get has not been measured for this run, so a short bar may mean nothing."
        below = int((~self.clears).sum())
        verdict = f"Every {self.subject} clears that floor."
        if below:
            verdict = f"What does not clear that floor is grey: {below} of {len(self.names)}."
        return f"A planted column of pure noise gets {self.floor_share:.0%} of the top importance. {verdict}"


def over_features(run: Run, control: int | None = None) -> ShapleyView:
    """With continuous actions, the values of that control, or else of the one in focus."""
    control = run.card.env.focus if control is None else control
    rows = run.attributions.rows
    return ShapleyView(
        attributions=run.attributions_by_control[control],
        boundary=run.boundary,
        names=run.feature_names,
        levels=run.rollouts.features[rows],
        level_names=run.feature_names,
        taken=run.rollouts.actions[rows],
        choices=run.card.env.choices,
        noise=NoiseFloor.load(noise_path(run, control)) if noise_path(run, control).exists() else None,
    )
