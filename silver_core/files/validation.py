"""What pydantic finds wrong, in our own words. Its texts name Python's types and show regular expressions."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import AfterValidator, ValidationError
from pydantic_core import ErrorDetails

from silver_core.errors import SilverError

MOST_FINDINGS = 5
Location = tuple[int | str, ...]
"""The keys and positions that lead to a setting."""

_WHOLE = "must be a whole number"
_NUMBER = "must be a number"
_LIST = "must be a list"
_GROUP = "must be a group of named settings"
_PROBLEMS = {
    "missing": "is needed",
    "extra_forbidden": "unknown setting; remove it or check its spelling",
    "greater_than": "must be above {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be below {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "finite_number": "must be a finite number",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "union_tag_invalid": "must be one of the kinds {expected_tags}",
    "union_tag_not_found": "must say which kind it is",
    "string_too_short": "needs at least {min_length} characters",
    "string_too_long": "may have at most {max_length} characters",
    "string_pattern_mismatch": "is not written in the form that it needs",
    "too_short": "needs {min_length} or more entries",
    "too_long": "may have at most {max_length} entries",
    "json_invalid": "is not JSON",
    "recursion_loop": "is nested too deeply",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float", "int_parsing_size"), _WHOLE),
    **dict.fromkeys(("float_type", "float_parsing"), _NUMBER),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("string_type", "string_unicode"), "must be text"),
    **dict.fromkeys(("tuple_type", "list_type", "set_type", "frozen_set_type", "iterable_type"), _LIST),
    **dict.fromkeys(("dict_type", "mapping_type", "model_type", "model_attributes_type"), _GROUP),
}
# For a value that may be of several types, pydantic names each type that it tried as if it were a setting.
_TYPE_TRIED = re.compile(r"(constrained-)?(int|float|str|bool|none)|[\w-]*\[.*\]", re.DOTALL)


class SettingError(SilverError, ValueError):
    """A setting that does not fit the others. A validator may raise it too.

    Args:
        message: For a command or a file, so it names the stored keys and units.
        at: The setting to change, within the model that is being checked.
        in_form: What a form says after that setting's label, if the message would not do there.
    """

    def __init__(self, message: str, at: Location = (), in_form: str = "") -> None:
        super().__init__(message)
        self.at = at
        self.in_form = in_form or message

    def within(self, *outer: int | str) -> "SettingError":
        """The same error, for the model that holds this one's at `outer`."""
        return SettingError(str(self), (*outer, *self.at), self.in_form)


def first_repeat(values: Sequence[object]) -> int | None:
    """The position of the first of `values` that equals an earlier one, if any does."""
    return next((index for index, value in enumerate(values) if value in values[:index]), None)


def spelled(pattern: str, rule: str) -> AfterValidator:
    """A constraint on a text. It must match `pattern` whole, and a person is told `rule` when it does not."""
    allowed = re.compile(pattern)

    def check(text: str) -> str:
        if not allowed.fullmatch(text):
            raise ValueError(f"“{text[:60]}” cannot be used; {rule}" if text else f"is empty; {rule}")
        return text

    return AfterValidator(check)


def _place(location: Location) -> str:
    """Such as `refine.leaves`, or `conditions #2 name`: people count from 1."""
    place = ""
    for part in location:
        if isinstance(part, int):
            place += f" #{part + 1}"
        elif not _TYPE_TRIED.fullmatch(part):
            place += f"{' ' if place.rpartition(' ')[2].startswith('#') else '.'}{part[:60]}"
    return place.lstrip(". ")


def _readable(value: Any) -> str:
    return f"{value:,.15g}" if isinstance(value, int | float) else str(value)


def _problem(finding: ErrorDetails) -> str:
    context = finding.get("ctx", {})
    if finding["type"] in ("value_error", "assertion_error"):
        return str(context["error"]).rstrip(".")
    if finding["type"] == "newer_format":
        return finding["msg"]
    if context.get("min_length") == 1:
        return "cannot be empty"
    return _PROBLEMS.get(finding["type"], "is not a value that it can take").format_map(
        {name: _readable(value) for name, value in context.items()}
    )


def _findings(error: ValidationError) -> Iterator[ErrorDetails]:
    findings = error.errors(include_url=False)[: 4 * MOST_FINDINGS]
    for finding in findings:
        depth = len(finding["loc"])
        # A list whose entries were refused is also reported as too short.
        if not any(len(other["loc"]) > depth and other["loc"][:depth] == finding["loc"] for other in findings):
            yield finding


def setting_errors(error: ValidationError) -> Iterator[SettingError]:
    """What `error` found wrong, setting by setting, for a form to name in its own words."""
    for finding in _findings(error):
        if isinstance(cause := finding.get("ctx", {}).get("error"), SettingError):
            yield cause.within(*finding["loc"])
        else:
            yield SettingError("cannot be empty" if finding["input"] is None else _problem(finding), finding["loc"])


def describe(error: ValidationError) -> str:
    """What `error` found wrong, as one line that names each setting."""
    problems: dict[str, dict[str, None]] = {}
    for finding in _findings(error):
        problems.setdefault(_place(finding["loc"]), {})[_problem(finding)] = None
    lines = [": ".join(filter(None, (place, ", or ".join(said)))) for place, said in problems.items()]
    return "; ".join(lines[:MOST_FINDINGS]) + "."
