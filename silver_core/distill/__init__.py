"""From Shapley vectors and labelled states to surrogates: arrays in, arrays out.

Uses `surrogates`, `concepts` and what lies below them.
"""
