"""How an agent is explained: its concept tree, ablations, attributions, counterfactuals, map and summary.

`pipeline/explain.py` runs these in order. `records` holds what they find, and `account.Account` reads it back whole.
"""
