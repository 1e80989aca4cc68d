"""Where on the screen the agent's choice is most easily disturbed (Greydanus, Koul, Dodge and Fern, 2018)."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from silver_core.concepts import States
from silver_core.explanations.base import AtState, Explanation
from silver_core.explanations.blocks import Picture
from silver_core.runs.moments import decision_rows, example_games
from silver_core.runs.run import Run

_CAPTION = "Yellow marks where the agent was looking."


class Saliency(Explanation):
    kind: ClassVar = "saliency map"
    scope: ClassVar = "state"
    live: ClassVar = True
    guide: ClassVar = (
        "The game is shown in grey, with yellow where the agent was looking. The brighter the yellow, the more its "
        "choice depends on that spot."
    )

    @classmethod
    def of(cls, run: Run) -> list[Self]:
        return [cls(run, "saliency")] if run.card.reads == "pixels" and run.card.stored else []

    def rows(self) -> Sequence[int]:
        return np.random.default_rng(0).permutation(decision_rows(self.run, example_games(self.run))).tolist()

    def at(self, rows: Sequence[int]) -> list[AtState]:
        from silver_core.agents.agent import Agent
        from silver_core.agents.pictures import overlay, png, revisit, saliency

        run, policy = self.run, Agent.load(self.run.folder / "agent").policy

        def preferences(frames: np.ndarray) -> np.ndarray:
            """Raising every action's value alike changes no choice, so it does not count."""
            outputs = policy.respond(States(observations=frames)).outputs
            return outputs - outputs.mean(axis=1, keepdims=True)

        said = {}
        for row, picture, frames in revisit(run.card.env, run.record.settings.protocol, run.held_out, rows):
            heat = np.linalg.norm(saliency(preferences, frames), axis=0)
            marked = Picture.of(png(overlay(picture, heat)), "The game in grey, with yellow patches", _CAPTION)
            said[row] = AtState(blocks=(marked,))
        return [said[row] for row in rows]
