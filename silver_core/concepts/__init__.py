"""Private. What a model reads from a game's state, as named columns. Uses `schema` and `files`."""
