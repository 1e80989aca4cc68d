"""The smallest edit that changes the agent's move at one moment, as two frames side by side."""

from collections.abc import Sequence
from typing import ClassVar

from silver_core.account.account import Account
from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Row, Text
from silver_core.explanations.of_account import OfAccount, scene

NONE_FOUND = "None of the small edits that were tried changes its move."
FRAGILE = "As large a change to the scenery alters its move too, so this is a close call and may mean little."


def two_frames(account: Account, row: int) -> Blocks:
    """For one of the held-out states that `silver explain` prepared."""
    found, move = account.found.moments[row].counterfactual, account.move_at(row)
    as_it_is = f"As it is, the agent chooses to {move.about}."
    before = scene(account, row, move, as_it_is) or Text(text=as_it_is)
    if found is None:
        return Row(blocks=[before]), Text(text=NONE_FOUND, style="note")
    other = account.move_named(found.move)
    edited = f"If {found.edit}, it chooses to {other.about}."
    after = scene(account, row, other, edited, found.boxes, altered=True) or Text(text=edited)
    return Row(blocks=[before, after]), *([Text(text=FRAGILE, style="note")] if found.fragile else [])


class CounterfactualExplanation(OfAccount):
    NAME: ClassVar = "counterfactual"
    kind: ClassVar = "what-if picture"
    scope: ClassVar = "state"
    guide: ClassVar = (
        "The first picture is a real moment. In the second, one small thing has been changed, and the agent was asked "
        "again. The change was enough to make it choose differently."
    )

    @property
    def title(self) -> str:
        return "Counterfactual"

    def rows(self) -> Sequence[int]:
        """Those that have a counterfactual come first, since the others show little."""
        moments = self.account.found.moments
        return sorted(self.account.decisions_prepared, key=lambda row: moments[row].counterfactual is None)

    def at(self, rows: Sequence[int]) -> list[AtState]:
        return [AtState(blocks=two_frames(self.account, row)) for row in rows]
