"""What a model reads from a game's state, as named columns, and each game in a person's words.

Uses `schema` and `files`. `Inputs` is the interface; `Features`, `Variables` and each game's `Concepts` fulfil it.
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
