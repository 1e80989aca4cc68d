"""Reading and writing files: atomic writes, archives, text, tables, format upgrades and the workspace."""
