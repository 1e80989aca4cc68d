"""Two agents on the same states: how often they disagree, where, and what follows from it.

`pipeline/diff.py` runs the parts in order: `pairing`, `disagreements`, `groups` and `divergences`.
`records` holds what they find, and `summary` and `reliance` put that into words.
"""
