"""Shapley values of a policy's output. `on_manifold` is public; the modules here are private. Uses `schema`."""

from silver_core.shapley.cohort import on_manifold

__all__ = ["on_manifold"]
