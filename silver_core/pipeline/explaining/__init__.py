"""The stages of `silver explain`. `whole.explain` runs them."""
