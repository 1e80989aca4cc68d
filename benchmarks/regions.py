"""Region counting, against a NumPy walk from crossing to crossing."""

import tracemalloc
from itertools import pairwise

import numpy as np

from benchmarks.measure import benchmark, seconds, verdict
from silver_core.regions import trace
from silver_core.regions.layers import Layers
from silver_core.regions.plane import Plane, plane_regions

rng = np.random.default_rng(0)


def network(width: int) -> Layers:
    return [(rng.normal(size=(width, n)) / np.sqrt(n), 0.1 * rng.normal(size=width)) for n in (17, width)]


def walk(layers: Layers, points: np.ndarray) -> int:
    """Within a region every neuron is linear along the segment, so step just past the nearest zero."""
    transitions = 0
    for start, end in pairwise(points):
        place = 0.0
        while True:
            value, slope, nearest = start + place * (end - start), end - start, np.inf
            for weight, bias in layers:
                value, slope = weight @ value + bias, weight @ slope
                ahead = -value / slope
                nearest = min(nearest, ahead[ahead > 0].min(initial=np.inf))
                value, slope = np.maximum(value, 0), slope * (value > 0)
            place += nearest + 1e-11
            if place >= 1:
                break
            transitions += 1
    return transitions


def ours(layers: Layers, points: np.ndarray) -> int:
    return trace([weight for weight, _ in layers], [bias for _, bias in layers], points).transitions


def main() -> None:
    small, wide, points, counts = network(64), network(256), rng.normal(size=(10_001, 17)), []
    ours(small, points[:3])  # loads the compiled loop
    fast, slow = (seconds(lambda count=count: counts.append(count(small, points[:1001]))) for count in (ours, walk))
    print(f"Transitions in 1,000 steps through (64, 64): {counts[0]:,}; the walk finds {counts[1]:,}")
    verdict("trace", fast, "s")
    verdict("Speed-up over the walk", slow / fast, "times", least=20)
    once, tenfold = seconds(lambda: ours(wide, points[:1001])), seconds(lambda: ours(wide, points))
    verdict("1,000 steps through (256, 256)", once, "s")
    verdict("Ten times the steps", tenfold / once, "times the time", most=12)
    tracemalloc.start()
    ours(wide, points[:1001])
    verdict("Peak memory of the 1,000 steps", tracemalloc.get_traced_memory()[1] / 1e9, "GB", most=1)
    tracemalloc.stop()
    took = seconds(lambda: counts.append(len(plane_regions(small, Plane.through(points[:3])))))
    verdict(f"A plane through (64, 64), with {counts[-1]:,} regions", took, "s", most=5)


if __name__ == "__main__":
    benchmark(main)
