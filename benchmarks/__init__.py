"""Speed and memory. Run each with `python -m benchmarks.NAME` on an idle machine."""
