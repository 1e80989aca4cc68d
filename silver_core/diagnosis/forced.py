"""What follows when another move is forced at one step of a held-out episode, as it is stored with the run."""

from pathlib import Path
from typing import Any

from silver_core.diagnosis.outcomes import Outcome, clearly_better
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.runs.run import Run
from silver_core.surrogates.base import number_text

USUAL_HOLD, LONGEST_HOLD = 4, 50


class Forcing(Frozen):
    episode: int
    step: int
    move: str
    hold: int
    """For how many steps the move is held, before the agent takes over again."""

    def path(self, run: Run, suffix: str) -> Path:
        """Where the run keeps its result: `json`, and `mp4` if the environment draws."""
        return run.extra(f"fork-{self.episode}-{self.step}-{digest(self.move, self.hold)}.{suffix}")


class Futures(Frozen):
    left_alone: Outcome
    forced: Outcome


class ForcedMove(Document):
    forcing: Forcing
    own_move: str
    horizon: int
    """The most steps that were played on."""
    failure: str
    """What counts as a failure."""
    same_chance: Futures
    """Under the chance that the episode had: what happened, and what would have."""
    fresh_seeds: Futures

    def verdict(self) -> str:
        left_alone, forced = self.fresh_seeds.left_alone, self.fresh_seeds.forced
        return {
            1: "On fresh seeds, the forced move does clearly better.",
            0: "On fresh seeds, the forced move makes no clear difference.",
            -1: "On fresh seeds, the forced move does clearly worse.",
        }[clearly_better(forced, left_alone)]

    def sentences(self) -> list[str]:
        forcing, same, fresh = self.forcing, self.same_chance, self.fresh_seeds
        held = "for one step" if forcing.hold == 1 else f"for {forcing.hold} steps"
        return [
            f"At step {forcing.step} of episode {forcing.episode} the agent chose “{self.own_move}”. In the next "
            f"{self.horizon} steps it {_once(same.left_alone)}.",
            f"With “{forcing.move}” forced {held}, and the same luck, it {_once(same.forced)}.",
            f"{self.verdict()} Left alone, the agent {fresh.left_alone.in_words()}. Forced, it "
            f"{fresh.forced.in_words()}.",
        ]

    def figures(self, run: Run) -> dict[str, Any]:
        """What `silver fork --json` prints."""
        clip = self.forcing.path(run, "mp4")
        return {
            **self.forcing.model_dump(),
            **self.model_dump(mode="json", exclude={"format_version", "forcing"}),
            "summary": self.sentences(),
            "clip": str(clip) if clip.exists() else None,
        }


def _once(outcome: Outcome) -> str:
    return f"{'fails' if outcome.failed else 'does not fail'}, and earns {number_text(outcome.reward)}"


def forced_move_of(run: Run, forcing: Forcing) -> ForcedMove | None:
    """None until `silver fork` has played it."""
    return run.optional(ForcedMove, forcing.path(run, "json").name)
