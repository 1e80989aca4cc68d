"""Surrogates: small policies stored as JSON. A new kind is a new file, imported here."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny
from pydantic_core import PydanticCustomError

from silver_core.surrogates.base import Affine, Labels, Surrogate
from silver_core.surrogates.concept_tree import ConceptTree
from silver_core.surrogates.controlling import ControlLinear, ControlTree
from silver_core.surrogates.linear import Linear
from silver_core.surrogates.logistic import Logistic
from silver_core.surrogates.pairwise import Pairwise
from silver_core.surrogates.tree import Node, Quantity, Tree


def _as_its_kind(values: Any) -> Surrogate:
    if isinstance(values, Surrogate):
        return values
    kind = values.get("kind") if isinstance(values, dict) else None
    if not isinstance(kind, str):
        raise ValueError("a surrogate must state its kind")
    if kind not in Surrogate.KINDS:
        raise PydanticCustomError("newer_format", "this kind of surrogate is unknown")
    return Surrogate.KINDS[kind].model_validate(values)


AnySurrogate = SerializeAsAny[Annotated[Surrogate, BeforeValidator(_as_its_kind)]]
"""A field that holds a surrogate of any kind."""

__all__ = [
    "Affine",
    "AnySurrogate",
    "ConceptTree",
    "ControlLinear",
    "ControlTree",
    "Labels",
    "Linear",
    "Logistic",
    "Node",
    "Pairwise",
    "Quantity",
    "Surrogate",
    "Tree",
]
