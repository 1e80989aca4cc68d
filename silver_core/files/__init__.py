"""Atomic writes, archives, text and tables, the workspace and format upgrades. Uses only `errors`."""
