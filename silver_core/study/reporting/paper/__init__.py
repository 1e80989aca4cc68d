"""The one download for a paper: data, design, methods, tables, figures, and scripts that reproduce the results."""

from silver_core.study.reporting.paper.bundle import write_bundle

__all__ = ["write_bundle"]
