"""SILVER Lab's Python interface, which docs/python.md describes.

The names in `__all__`, `silver_core.shapley.on_manifold` and `silver_core.regions.trace` are public.
Every other module is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from silver_core.errors import SilverError

if TYPE_CHECKING:
    from silver_core.api import (
        add_surrogate,
        explain,
        load_agent,
        load_run,
        load_study,
        make_run,
        make_study,
        plot,
        read_study,
        run_states,
        wrap_policy,
    )
    from silver_core.api.concepts import add_concepts, check_concepts
    from silver_core.concepts import Column, Concepts, Cut, Move, Sprite, StandIn, States, Tactic

__all__ = [
    "Column",
    "Concepts",
    "Cut",
    "Move",
    "SilverError",
    "Sprite",
    "StandIn",
    "States",
    "Tactic",
    "add_concepts",
    "add_surrogate",
    "check_concepts",
    "explain",
    "load_agent",
    "load_run",
    "load_study",
    "make_run",
    "make_study",
    "plot",
    "read_study",
    "run_states",
    "wrap_policy",
]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that the command line starts at once."""
    if name in ("shapley", "regions"):
        return import_module(f"silver_core.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'silver_core' has no attribute {name!r}")
    # The classes that concepts are written with load without plotly or pandas, as every worker imports them.
    return getattr(import_module("silver_core.concepts" if name[0].isupper() else "silver_core.api"), name)
