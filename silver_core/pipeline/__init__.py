"""The order of a run's parts, and their reuse."""
