"""A form's errors in its own words: each names the field as the page labels it, never a flag or a stored key."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pydantic import ValidationError

from silver_core.errors import SilverError
from silver_core.files.validation import setting_errors


@contextmanager
def about(label: str) -> Iterator[None]:
    """Begin any error that is raised within with the `label` of the field that it is about."""
    try:
        yield
    except SilverError as error:
        raise SilverError(f"{label}: {error}") from None
    except ValidationError as error:
        raise SilverError(f"{label}: {next(setting_errors(error)).in_form}.") from None


def with_labels(labels: Mapping[str, str], message: str) -> str:
    """A command's `message`, with the field's label in place of each flag that is among `labels`."""
    return re.sub(
        r"(?<![\w-])--([\w-]*\w)", lambda flag: f"“{labels[flag[1]]}”" if flag[1] in labels else flag[0], message
    )
