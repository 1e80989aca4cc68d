"""Environments, networks, training, import and play: the only package that uses torch or an emulator.

Uses `surrogates`, `concepts` and what lies below them.
"""
