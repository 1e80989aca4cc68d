"""Which values answer an item."""

from collections.abc import Mapping

from pydantic import StrictInt, StrictStr

from silver_core.errors import SilverError
from silver_core.study.delivery.steps import Step
from silver_core.study.store import Value

LONGEST_TEXT = 2_000
MOST_VALUES = 200

SentValue = StrictInt | StrictStr
"""A `Value` as a browser may send it."""


def check_values(step: Step, values: Mapping[str, Value]) -> None:
    if not set(values) <= {item.id for item in step.items}:
        raise SilverError("The answer is to a question that this step does not ask. Reload the page.")
    for item in step.items:
        value = values.get(item.id)
        if item.kind == "text" and isinstance(value, str):
            fits = len(value) <= LONGEST_TEXT and "\0" not in value and bool(value.strip() or not item.required)
        else:
            allowed = range(1, len(item.options) + 1) if item.kind == "likert" else item.options
            fits = value in allowed or (value is None and not item.required)
        if not fits:
            raise SilverError(
                f"“{item.prompt}” needs one of the answers offered, or text of at most {LONGEST_TEXT:,} letters."
            )
