"""Private. Small policies stored as JSON. A new kind is a new file, and an entry in `AnySurrogate`."""

from typing import Annotated

from pydantic import Field

from silver_core.surrogates.base import Affine, Labels, Surrogate
from silver_core.surrogates.linear import Linear
from silver_core.surrogates.logistic import Logistic
from silver_core.surrogates.pairwise import Pairwise
from silver_core.surrogates.tree import Node, Quantity, Tree

AnySurrogate = Annotated[Tree | Linear | Logistic | Pairwise, Field(discriminator="kind")]

__all__ = [
    "Affine",
    "AnySurrogate",
    "Labels",
    "Linear",
    "Logistic",
    "Node",
    "Pairwise",
    "Quantity",
    "Surrogate",
    "Tree",
]
