"""Exact crossings of a ReLU network's regions along straight lines.

Within a piece of a segment every earlier layer is affine, so a neuron switches where its two ends differ in
sign. All pieces of all segments go through one layer at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from silver_core.errors import SilverError

Layers = list[tuple[np.ndarray, np.ndarray]]

COINCIDENT = 1e-10
"""Crossings nearer than this share of a segment are one crossing."""
ROUNDING = 1e-12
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


def checked_layers(weights: Sequence[ArrayLike], biases: Sequence[ArrayLike], inputs: int) -> Layers:
    if not len(weights) or len(weights) != len(biases):
        raise SilverError("Give one weight matrix and one bias vector for each hidden layer.")
    layers = [(np.asarray(w, float), np.asarray(b, float)) for w, b in zip(weights, biases, strict=True)]
    for number, (weight, bias) in enumerate(layers, 1):
        if bias.ndim != 1 or weight.shape != (len(bias), inputs) or not np.isfinite(weight.sum() + bias.sum()):
            raise SilverError(f"Layer {number} needs finite (out, {inputs}) weights and (out,) biases.")
        inputs = len(bias)
    return layers


def _affine(values: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Sums within rounding of zero are zero, so that touching a boundary is not crossing it."""
    sums = values @ weight.T + bias
    sums[np.abs(sums) <= ROUNDING * np.abs(sums).max(axis=1, keepdims=True)] = 0
    return sums


def _patterns(layers: Layers, points: np.ndarray) -> np.ndarray:
    """The packed on/off pattern of each piece of a polyline, in order."""
    values, spans = points, np.ones(len(points) - 1)
    packed = np.zeros((len(spans), 0), np.uint8)
    for depth, (weight, bias) in enumerate(layers):
        sums = _affine(values, weight, bias)
        above, below = sums > 0, sums < 0
        piece, neuron = np.nonzero((above[:-1] & below[1:]) | (below[:-1] & above[1:]))
        start = sums[piece, neuron]
        share = start / (start - sums[piece + 1, neuron])
        # Every piece's own start joins the crossings, as an event that switches nothing.
        piece, share = np.concatenate([np.arange(len(spans)), piece]), np.concatenate([np.zeros(len(spans)), share])
        order = np.lexsort((share, piece))
        piece, share, events = piece[order], share[order], np.argsort(order)
        # A piece's first pattern, with one bit flipped at each crossing, gives all its later patterns.
        flips = np.zeros((len(piece), -(-len(bias) // 64) * 8), np.uint8)
        flips[events[len(spans) :], neuron // 8] = 128 >> neuron % 8
        flipped = np.bitwise_xor.accumulate(flips.view(np.uint64)).view(np.uint8)[:, : -(-len(bias) // 8)]
        first = np.packbits(above[:-1] | (~below[:-1] & above[1:]), axis=1) ^ flipped[events[: len(spans)]]
        ends = np.append(np.where(piece[1:] == piece[:-1], share[1:], 1.0), 1.0)
        spans = (ends - share) * spans[piece]
        packed = np.column_stack([packed[piece], first[piece] ^ flipped])
        if depth + 1 < len(layers):
            values = np.empty((len(piece) + 1, len(bias)))
            values[:-1], values[-1] = sums[piece] + share[:, None] * np.diff(sums, axis=0)[piece], sums[-1]
            values[events[len(first) :], neuron] = 0
            np.maximum(values, 0, out=values)
    return packed[spans > COINCIDENT]


def trace(weights: Sequence[ArrayLike], biases: Sequence[ArrayLike], points: ArrayLike) -> Trace:
    """Count the regions along a polyline of (k, in) points, given the hidden layers' (out, in) weights.

    Neurons that switch at the same place make one transition. A region that the line only touches is not met.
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
