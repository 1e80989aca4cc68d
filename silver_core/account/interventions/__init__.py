"""Changing what an agent is shown, and nothing else, while the true episode goes on (Atrey, Clary and Jensen, 2020)."""
