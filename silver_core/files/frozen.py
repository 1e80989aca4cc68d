"""The base of everything that is read from a file: frozen, validated, and with a fingerprint."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from silver_core.errors import SilverError
from silver_core.files.validation import describe


def digest(*parts: object) -> str:
    """A fingerprint of 16 hexadecimal digits for `parts`, which are JSON values or pydantic models."""
    text = json.dumps(parts, sort_keys=True, default=lambda model: model.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Frozen(BaseModel):
    """An immutable pydantic model that refuses unknown fields and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: str = "the settings") -> Self:
        """A model from `values`. If they are invalid, raises a `SilverError` that asks to correct `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise SilverError(f"Correct {source}: {describe(error)}") from None

    def changed(self, **changes: Any) -> Self:
        """A validated copy with `changes` in place of those fields."""
        return self.parse({name: getattr(self, name) for name in type(self).model_fields} | changes)
