"""Private. The order of stages, and their reuse."""
