"""Screening: the answers to opening questions with which someone may go on."""

from collections.abc import Sequence

from silver_core.files.frozen import Frozen
from silver_core.files.validation import SettingError
from silver_core.phrasing import listed
from silver_core.study.design.items import Item, ItemId, Line, Whole

KINDS = ("choice", "number")
"""The kinds of question that can screen."""


class Criterion(Frozen):
    """What one question must be answered with. It is never sent to the browser."""

    id: ItemId
    """The question's."""
    accept: tuple[Line, ...] = ()
    """Of a choice, the options that pass."""
    low: Whole | None = None
    high: Whole | None = None
    """Of a number, the lowest and the highest that pass."""

    @property
    def passing(self) -> str:
        """An answer with which someone may go on."""
        return self.accept[0] if self.accept else str(self.high if self.low is None else self.low)

    def admits(self, value: int | str) -> bool:
        """Whether someone who gave this answer may go on."""
        if self.accept:
            return value in self.accept
        too_low = self.low is not None and float(value) < self.low
        too_high = self.high is not None and float(value) > self.high
        return not (too_low or too_high)


def _check(criterion: Criterion, item: Item, index: int) -> None:
    def refusal(setting: str, problem: str) -> SettingError:
        return SettingError(f"the screening on {item.id} {problem}", ("screening", index, setting), problem)

    has_limit = criterion.low is not None or criterion.high is not None
    if has_limit if item.kind == "choice" else criterion.accept:
        in_form = "its question is now of another kind. Remove this row, and screen on the question again"
        needs = (
            "options that pass, and no limits"
            if item.kind == "choice"
            else "a lowest or a highest number, and no options"
        )
        raise SettingError(f"the screening on {item.id} needs {needs}", ("screening", index), in_form)
    if item.kind == "choice":
        if not criterion.accept or not set(criterion.accept) < set(item.options):
            raise refusal("accept", f"must accept some, but not all, of: {listed(item.options)}")
    elif not has_limit:
        raise refusal("low", "needs a lowest or a highest number")
    elif criterion.low is not None and criterion.high is not None and criterion.low > criterion.high:
        raise refusal("low", "admits nobody: its lowest number is above its highest")


def check_screening(criteria: Sequence[Criterion], background: Sequence[Item]) -> None:
    """Raise `ValueError` unless each of the `criteria` fits one of the opening questions in `background`."""
    items = {item.id: item for item in background if item.kind in KINDS}
    for index, criterion in enumerate(criteria):
        if (item := items.get(criterion.id)) is None:
            raise SettingError(
                f"the screening on {criterion.id} needs a choice or number of that id, asked at the start",
                ("screening", index),
                f"{criterion.id} is no longer a choice or a number that is asked at the start, so it cannot screen",
            )
        if not item.required:
            at = ("background", background.index(item), "required")
            raise SettingError(f"make the question {item.id} required, since it screens", at)
        _check(criterion, item, index)
    if len({criterion.id for criterion in criteria}) < len(criteria):
        raise ValueError("screen on each question once")
