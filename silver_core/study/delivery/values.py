"""Which values answer an item."""

import re
from collections.abc import Callable, Mapping

from pydantic import StrictInt, StrictStr

from silver_core.errors import SilverError
from silver_core.study.delivery.steps import Step
from silver_core.study.design.items import MOST_ITEMS, Item, Kind
from silver_core.study.store import Value

LONGEST_TEXT = 2_000
MOST_VALUES = MOST_ITEMS

SentValue = StrictInt | StrictStr
"""A `Value` as a browser may send it."""

_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,12})?")
_TICKS = re.compile(r"[1-9][0-9]{0,2}(,[1-9][0-9]{0,2}){0,255}")
_OFFERED = "“{prompt}” needs one of the answers offered."


def ticked(value: str) -> list[int]:
    """The options, numbered from 1, that an answer to a multiple choice holds."""
    return [int(number) for number in value.split(",")]


def _is_text(item: Item, value: Value) -> bool:
    if not isinstance(value, str) or len(value) > LONGEST_TEXT or "\0" in value:
        return False
    return bool(value.strip()) or not item.required


def _is_number(item: Item, value: Value) -> bool:
    if not isinstance(value, str) or not _NUMBER.fullmatch(value):
        return False
    number = float(value)
    too_low = item.low is not None and number < item.low
    too_high = item.high is not None and number > item.high
    return not (too_low or too_high) and (item.decimals or number.is_integer())


def _is_ticks(item: Item, value: Value) -> bool:
    if not isinstance(value, str) or not _TICKS.fullmatch(value):
        return False
    numbers = ticked(value)
    return numbers == sorted(set(numbers)) and numbers[-1] <= len(item.options)


_CHECKS: dict[Kind, tuple[Callable[[Item, Value], bool], str]] = {
    "likert": (lambda item, value: value in range(1, len(item.options) + bool(item.missing) + 1), _OFFERED),
    "slider": (lambda item, value: isinstance(value, int) and value in item.points, _OFFERED),
    "choice": (lambda item, value: value in item.options, _OFFERED),
    "multiple": (_is_ticks, "“{prompt}” needs one or more of the answers offered."),
    "number": (_is_number, "“{prompt}” needs a number within its limits, in plain digits."),
    "text": (_is_text, f"“{{prompt}}” needs text of at most {LONGEST_TEXT:,} letters."),
}


def check_values(step: Step, values: Mapping[str, Value]) -> None:
    if not set(values) <= {item.id for item in step.items}:
        raise SilverError("The answer is to a question that this step does not ask. Reload the page.")
    for item in step.items:
        fits, complaint = _CHECKS[item.kind]
        if not (fits(item, values[item.id]) if item.id in values else not item.required):
            raise SilverError(complaint.format(prompt=item.prompt))
