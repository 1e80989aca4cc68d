"""What the explanations of an explained run share. They read what `silver explain` stored, and never run the agent."""

import io
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from PIL import Image

from silver_core.account.account import Account, account_of
from silver_core.account.records import Box
from silver_core.account.scenes import marked_frame
from silver_core.concepts import Move, Sprite, States
from silver_core.concepts.readouts import for_viewers, readouts_are_hidden
from silver_core.explanations.base import Explanation
from silver_core.explanations.blocks import Picture
from silver_core.runs.run import Run


class _WithoutReadouts(Account):
    """An account's frames were drawn when its run was explained, so the score is taken out as they are read."""

    def frame(self, row: int | None, altered: bool = False) -> bytes | None:
        if (whole := super().frame(row, altered)) is None:
            return None
        picture, covered = np.asarray(Image.open(io.BytesIO(whole)).convert("RGB")), io.BytesIO()
        Image.fromarray(for_viewers(self.run.card.env.rom, picture)).save(covered, "PNG")
        return covered.getvalue()


class OfAccount(Explanation):
    NAME: ClassVar[str]
    needs_ablations: ClassVar[bool] = True

    @classmethod
    def of(cls, run: Run) -> list[Self]:
        account = account_of(run)
        return [cls(run, cls.NAME)] if account and (account.found.has_ablations or not cls.needs_ablations) else []

    @cached_property
    def account(self) -> Account:
        account = account_of(self.run)
        assert account is not None
        return _WithoutReadouts(account.run, account.found) if readouts_are_hidden() else account


def _to_scale(scale: float, player: Sprite | None, boxes: Sequence[Box]) -> tuple[Sprite | None, list[Box]]:
    """For a frame that is drawn at another size than the screen's."""

    def scaled(left: int, top: int, width: int, height: int) -> Box:
        return round(scale * left), round(scale * top), round(scale * width), round(scale * height)

    figure = player and Sprite(player.kind, player.name, *scaled(player.left, player.top, player.width, player.height))
    return figure, [scaled(*box) for box in boxes]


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
    sprites = account.concepts.sprites_at(States.of(account.run.held_out, [row]))
    player = next((sprite for sprite in sprites if sprite.kind == "player"), None)
    found = account.found.moments[row].counterfactual if altered else None
    if player and found and found.boxes and found.edit.startswith(player.name):
        player = replace(player, left=found.boxes[0][0], top=found.boxes[0][1])
    if objects := account.run.card.env.objects:
        player, boxes = _to_scale(Image.open(io.BytesIO(frame)).width / objects.screen.width, player, boxes)
    drawn = marked_frame(frame, move, player, boxes)
    return Picture.of(drawn, "The game, with an arrow for the agent's move", caption, file_format="svg+xml")
