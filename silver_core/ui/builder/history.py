"""The steps by which a draft was edited, to undo and to redo."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from silver_core.ui.builder.places import Place, at, differences, narrowed, overlap

MOST_STEPS = 200
_Step = dict[Place, Any]
"""The values to put back. A step holds only what it changed, so undoing it spares what another tab has saved."""


class History:
    """What has changed in a draft's `values`, which every method is given as they are now."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._last = deepcopy(values)
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    def record(self, values: dict[str, Any]) -> None:
        """Make one step of all that has changed since the last."""
        if step := {place: at(self._last, place) for place in differences(self._last, values)}:
            self._done, self._undone = [*self._done, step][-MOST_STEPS:], []
            self.accept(values)

    def extend(self, values: dict[str, Any]) -> None:
        """Add all that has changed since the last step to that step."""
        for place in differences(self._last, values) if self._done else ():
            self._done[-1].setdefault(place, at(self._last, place))
        self.accept(values)

    def accept(self, values: dict[str, Any], saved_elsewhere: Sequence[Place] = ()) -> None:
        """Go on from here without a step. No step outlasts a change to its places that was `saved_elsewhere`."""
        self._last = deepcopy(values)
        mine = [place for step in (*self._done, *self._undone) for place in step]
        if any(overlap(place, other) for place in mine for other in saved_elsewhere):
            self._done, self._undone = [], []

    def undo(self, values: dict[str, Any]) -> list[Place]:
        """Take the last step back, and return the places that changed."""
        self.record(values)
        return self._move(values, self._done, self._undone)

    def redo(self, values: dict[str, Any]) -> list[Place]:
        """Take the last undone step again, and return the places that changed."""
        self.record(values)
        return self._move(values, self._undone, self._done)

    def _move(self, values: dict[str, Any], source: list[_Step], destination: list[_Step]) -> list[Place]:
        if not source:
            return []
        step, reverse = source.pop(), {}
        for place, value in step.items():
            holder = at(values, place[:-1])
            # Saving drops some entries, such as words that replace nothing.
            reverse[place], holder[place[-1]] = holder.get(place[-1], ""), value
        destination.append(reverse)
        self.accept(values)
        return [narrowed(place, reverse[place], value) for place, value in step.items()]
