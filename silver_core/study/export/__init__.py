"""A study's answers as tidy tables, with their codebook and exclusion flags."""
