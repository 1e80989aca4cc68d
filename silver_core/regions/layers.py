"""A ReLU network's hidden layers as arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from silver_core.errors import SilverError

Layers = list[tuple[np.ndarray, np.ndarray]]
"""The (out, in) weights and the biases of each."""

ROUNDING = 1e-12
"""A sum below this share of its layer's largest counts as zero."""


def checked_layers(weights: Sequence[ArrayLike], biases: Sequence[ArrayLike], inputs: int) -> Layers:
    if not len(weights) or len(weights) != len(biases):
        raise SilverError("Give one weight matrix and one bias vector for each hidden layer.")
    layers = [(np.asarray(w, float), np.asarray(b, float)) for w, b in zip(weights, biases, strict=True)]
    for number, (weight, bias) in enumerate(layers, 1):
        if bias.ndim != 1 or weight.shape != (len(bias), inputs) or not np.isfinite(weight.sum() + bias.sum()):
            raise SilverError(f"Layer {number} needs finite (out, {inputs}) weights and (out,) biases.")
        inputs = len(bias)
    return layers
