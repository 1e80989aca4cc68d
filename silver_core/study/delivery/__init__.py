"""A participant's way through a study: steps, screens and answers. Uses `design` and the store."""
