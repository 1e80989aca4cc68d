"""Exact crossings of a ReLU network's regions along straight lines.

Within a piece of a segment every earlier layer is affine, so a neuron switches where its two ends differ in
sign. All pieces of all segments go through one layer at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from silver_core.errors import SilverError
from silver_core.regions.crossings import cut_pieces
from silver_core.regions.layers import ROUNDING, Layers, checked_layers

COINCIDENT = 1e-10
"""Crossings nearer than this share of a segment are one crossing."""
VALUES_PER_CHUNK = 200_000


@dataclass(frozen=True)
class Trace:
    transitions: int
    unique_regions: int
    length: float
    neurons: int

    @property
    def repeat_visits(self) -> int:
        return self.transitions + 1 - self.unique_regions

    @property
    def density(self) -> float:
        """Transitions for each neuron and unit of length."""
        return self.transitions / (self.length * self.neurons) if self.length else 0.0


def _affine(values: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Sums within rounding of zero are zero, so that touching a boundary is not crossing it."""
    sums = values @ weight.T + bias
    sums[np.abs(sums) <= ROUNDING * np.abs(sums).max(axis=1, keepdims=True)] = 0
    return sums


def _patterns(layers: Layers, points: np.ndarray) -> np.ndarray:
    """The packed on/off pattern of each piece of a polyline, in order."""
    values = points
    spans = np.ones(len(points) - 1)
    patterns = np.zeros((len(spans), -(-sum(len(bias) for _, bias in layers) // 8)), np.uint8)
    first_bit = 0
    for depth, (weight, bias) in enumerate(layers, 1):
        sums = values @ weight.T
        sums += bias
        values, spans, patterns = cut_pieces(sums, spans, patterns, first_bit, ROUNDING, depth == len(layers))
        first_bit += len(bias)
    return patterns[spans > COINCIDENT]


def trace(weights: Sequence[ArrayLike], biases: Sequence[ArrayLike], points: ArrayLike) -> Trace:
    """Count the linear regions of a ReLU network along a polyline.

    Neurons that switch at the same place make one transition. A region that the line only touches is not counted.

    Args:
        weights: Each hidden layer's (out, in) matrix.
        biases: Each hidden layer's (out,) biases.
        points: The polyline's (k, in) corners.

    Returns:
        `.transitions`, `.unique_regions`, `.repeat_visits`, `.length` and `.density`.
    """
    line = np.asarray(points, float)
    if line.ndim != 2 or not line.size or not np.isfinite(line).all():
        raise SilverError(f"Give the polyline as a finite (points, inputs) array, not one of shape {line.shape}.")
    layers = checked_layers(weights, biases, line.shape[1])
    neurons = sum(len(bias) for _, bias in layers)
    line = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
    # Chunks keep the arrays in cache and memory flat, however long the line is.
    step = max(1, VALUES_PER_CHUNK * 8 // neurons**2)
    seen: set[bytes] = set()
    visits, last = 0, b""
    for start in range(0, len(line) - 1, step):
        packed = _patterns(layers, line[start : start + step + 1])
        packed = np.ascontiguousarray(packed[np.append(True, (packed[1:] != packed[:-1]).any(axis=1))])
        patterns: list = packed.view(np.dtype((np.void, packed.shape[1]))).ravel().tolist()
        visits += len(patterns) - (patterns[0] == last)
        last = patterns[-1]
        seen.update(patterns)
    length = float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum())
    return Trace(max(visits - 1, 0), max(len(seen), 1), length, neurons)


def line_switches(layers: Layers, origin: np.ndarray, direction: np.ndarray) -> int:
    """How often neurons switch along a whole infinite line. Neurons that switch together each count."""
    knots, switches = np.zeros(1), 0
    for depth, (weight, bias) in enumerate(layers):
        # Beyond the outermost knots the sums are straight, so one more point on each side gives their slopes.
        reach = 1 + np.abs(knots).max()
        places = np.concatenate([[knots[0] - reach], knots, [knots[-1] + reach]])
        values = origin + places[:, None] * direction
        for earlier_weight, earlier_bias in layers[:depth]:
            values = np.maximum(values @ earlier_weight.T + earlier_bias, 0)
        sums = _affine(values, weight, bias)
        rise = np.diff(sums, axis=0)
        rise[np.abs(rise) <= ROUNDING * np.abs(sums).max()] = 0
        signs = np.sign([np.where(rise[0], -rise[0], sums[0]), *sums[1:-1], np.where(rise[-1], rise[-1], sums[-1])])
        # Each stretch between knots is on or off just inside each of its ends.
        entering, leaving = np.where(signs[:-1], signs[:-1], signs[1:]), np.where(signs[1:], signs[1:], signs[:-1])
        states = np.stack([entering, leaving], axis=1).reshape(-1, len(bias)) > 0
        switches += int((states[1:] != states[:-1]).sum())
        stretch, neuron = np.nonzero(signs[:-1] * signs[1:] < 0)
        roots = places[stretch] - sums[stretch, neuron] / rise[stretch, neuron] * np.diff(places)[stretch]
        knots = np.unique(np.concatenate([knots, roots]))
    return switches
