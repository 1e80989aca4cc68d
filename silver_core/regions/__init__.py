"""Linear regions of ReLU networks (Cohan et al., 2022). `trace` is public; the modules here are private."""

from silver_core.regions.tracing import trace

__all__ = ["trace"]
