"""Studies with people. pyproject.toml gives the order in which its parts may use one another."""
