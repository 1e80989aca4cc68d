"""The named columns that a model reads from a state, and each environment in a person's words.

`Inputs` is the interface. An agent's `Features` and an environment's `Concepts` implement it, as do the `Variables` of
`variable-tree`.
"""

from silver_core.concepts.game import Concepts, Move, Sprite, Tactic
from silver_core.concepts.inputs import Column, Cut, Features, Inputs, StandIn, States
from silver_core.concepts.sources import concepts_for, has_concepts
from silver_core.concepts.variables import Variables

__all__ = [
    "Column",
    "Concepts",
    "Cut",
    "Features",
    "Inputs",
    "Move",
    "Sprite",
    "StandIn",
    "States",
    "Tactic",
    "Variables",
    "concepts_for",
    "has_concepts",
]
