"""What the explanations of an explained run share. They read what `silver explain` stored, and never run the agent."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

from silver_core.account.account import Account, account_of
from silver_core.account.records import Box
from silver_core.account.scenes import marked_frame
from silver_core.concepts import Move
from silver_core.explanations.base import Explanation
from silver_core.explanations.blocks import Picture
from silver_core.runs.run import Run


class OfAccount(Explanation):
    NAME: ClassVar[str]

    @classmethod
    def of(cls, run: Run) -> list[Self]:
        return [cls(run, cls.NAME)] if account_of(run) else []

    @property
    def account(self) -> Account:
        account = account_of(self.run)
        assert account is not None
        return account


def scene(
    account: Account, row: int | None, move: Move, caption: str, boxes: Sequence[Box] = (), altered: bool = False
) -> Picture | None:
    """A held-out state with a move drawn on it; None if it has no frame.

    Args:
        account: The explained run.
        row: The state's row in the held-out episodes.
        move: What the arrow shows.
        caption: The words under it.
        boxes: Parts of the screen to outline.
        altered: Show the counterfactual's frame, where it looks different.
    """
    frame = (altered and account.frame(row, altered=True)) or account.frame(row)
    if frame is None or row is None:
        return None
    sprites = account.concepts.sprites(account.run.held_out.ram[row])
    player = next((sprite for sprite in sprites if sprite.kind == "player"), None)
    found = account.found.moments[row].counterfactual if altered else None
    if player and found and found.boxes and found.edit.startswith(player.name):
        player = replace(player, left=found.boxes[0][0], top=found.boxes[0][1])
    drawn = marked_frame(frame, move, player, boxes)
    return Picture.of(drawn, "The game, with an arrow for the agent's move", caption, file_format="svg+xml")
