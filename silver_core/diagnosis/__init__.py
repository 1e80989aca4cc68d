"""Where an agent fails, what it only seems to have learned, and what mends it.

`pipeline/diagnose.py` runs the parts in order: `failures`, `rescues` and `groups`, then `variants`, then `repairs`.
`records` holds what they find, and `summary` puts that into words.
"""
