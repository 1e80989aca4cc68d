"""Finished work, read from disk and put into words. Uses `surrogates`, `concepts` and what lies below them."""
