"""Linear regions of ReLU networks (Cohan et al., 2022): arrays in, arrays out. Uses `schema` and what lies below it.

`trace` is public; the modules here are private.
"""

from importlib import import_module
from typing import Any

__all__ = ["trace"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, because the server reads this package's records and must not load numba."""
    if name != "trace":
        raise AttributeError(f"module 'silver_core.regions' has no attribute {name!r}")
    return import_module("silver_core.regions.tracing").trace
