"""The compiled loop that cuts a polyline's pieces where one layer's neurons switch."""

import numpy as np
from numba import njit


@njit(cache=True)
def _clear_rounding(sums: np.ndarray, rounding: float) -> None:
    """Sums within rounding of zero are zero, so that touching a boundary is not crossing it."""
    for row in sums:
        largest = 0.0
        for value in row:
            largest = max(largest, abs(value))
        for neuron in range(len(row)):
            if abs(row[neuron]) <= rounding * largest:
                row[neuron] = 0.0


@njit(cache=True)
def _crosses(start: float, end: float) -> bool:
    return ((start > 0) & (end < 0)) | ((start < 0) & (end > 0))


@njit(cache=True)
def _count_crossings(sums: np.ndarray) -> int:
    count = 0
    for piece in range(len(sums) - 1):
        for neuron in range(sums.shape[1]):
            count += _crosses(sums[piece, neuron], sums[piece + 1, neuron])
    return count


@njit(cache=True)
def _sorted_crossings(start: np.ndarray, end: np.ndarray, shares: np.ndarray, neurons: np.ndarray) -> int:
    """Fills in where along the piece each neuron switches, in order, and returns how many do."""
    count = 0
    for neuron in range(len(start)):
        if _crosses(start[neuron], end[neuron]):
            share = start[neuron] / (start[neuron] - end[neuron])
            place = count
            while place and shares[place - 1] > share:
                shares[place] = shares[place - 1]
                neurons[place] = neurons[place - 1]
                place -= 1
            shares[place] = share
            neurons[place] = neuron
            count += 1
    return count


@njit(cache=True)
def cut_pieces(
    sums: np.ndarray, spans: np.ndarray, patterns: np.ndarray, first_bit: int, rounding: float, last_layer: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The layer's outputs at the new pieces' ends, and each new piece's span and pattern.

    Args:
        sums: The layer's sums at the ends of the pieces, one row more than there are pieces. It is changed.
        spans: Each piece's share of its segment.
        patterns: For each piece, a bit for every neuron of the network, set so far for the earlier layers.
        first_bit: Where this layer's bits begin.
        rounding: The share of a row's largest sum below which a sum counts as zero.
        last_layer: If so, no outputs are needed, and none are computed.
    """
    _clear_rounding(sums, rounding)
    width = sums.shape[1]
    total = len(spans) + _count_crossings(sums)
    outputs = np.empty((0 if last_layer else total + 1, width))
    new_spans = np.empty(total)
    new_patterns = np.empty((total, patterns.shape[1]), np.uint8)
    shares = np.empty(width + 1)
    neurons = np.empty(width, np.int64)
    pattern = np.empty(patterns.shape[1], np.uint8)
    done = 0
    for piece in range(len(spans)):
        start, end = sums[piece], sums[piece + 1]
        for byte in range(len(pattern)):
            pattern[byte] = patterns[piece, byte]
        for neuron in range(width):
            on = (start[neuron] > 0) | ((start[neuron] == 0) & (end[neuron] > 0))
            pattern[(first_bit + neuron) >> 3] |= on << ((first_bit + neuron) & 7)
        count = _sorted_crossings(start, end, shares, neurons)
        shares[count] = 1.0
        for part in range(count + 1):
            share = shares[part - 1] if part else 0.0
            if part:
                bit = first_bit + neurons[part - 1]
                pattern[bit >> 3] ^= 1 << (bit & 7)
            new_spans[done] = (shares[part] - share) * spans[piece]
            for byte in range(len(pattern)):
                new_patterns[done, byte] = pattern[byte]
            if not last_layer:
                for neuron in range(width):
                    outputs[done, neuron] = max(start[neuron] + share * (end[neuron] - start[neuron]), 0.0)
                if part:
                    outputs[done, neurons[part - 1]] = 0.0
            done += 1
    if not last_layer:
        for neuron in range(width):
            outputs[total, neuron] = max(sums[-1, neuron], 0.0)
    return outputs, new_spans, new_patterns
