"""Speed and memory, for an idle machine. `python -m benchmarks` runs those that docs/results.md reports, and
`python -m benchmarks.NAME` runs one. Each exits with 1 if it misses a target.
"""
