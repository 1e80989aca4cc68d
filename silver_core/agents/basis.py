"""Changes of feature basis, which leave an agent's actions as they were."""

from typing import Any

import numpy as np
import torch
from torch import nn

from silver_core.agents.networks import N_FEATURES, Network, Normalise, linear

ALIGNMENT_EPISODES = 8
DEAD = 1e-5
"""A direction whose spread is below this share of the largest is rounding noise."""

Affine = tuple[np.ndarray, np.ndarray]
"""A weight and a bias."""


def matrices(layer: nn.Module) -> tuple[np.ndarray, np.ndarray]:
    tensors = layer.state_dict()
    return tensors["weight"].double().cpu().numpy(), tensors["bias"].double().cpu().numpy()


def relu_parts(layers: nn.Sequential) -> dict[str, Any]:
    """A ReLU network's matrices and observation statistics as arrays; nothing for any other network."""
    if not any(isinstance(layer, nn.ReLU) for layer in layers):
        return {}
    *hidden, output = (matrices(layer) for layer in layers if isinstance(layer, nn.Linear))
    statistics = layers[0].state_dict() if isinstance(layers[0], Normalise) else {}
    return {"hidden": hidden, "output": output} | {name: value.double().numpy() for name, value in statistics.items()}


def _aligned_basis(
    features: np.ndarray, head: np.ndarray, width: int, continuous: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean, projection and inverse: white features, in order of how much they move one action against the others."""
    mean = features.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(np.cov(features - mean, rowvar=False))
    live = np.flatnonzero(variances > max(DEAD**2 * variances.max(), 1e-16))[::-1]
    spreads, directions = np.sqrt(variances[live]), directions[:, live]
    whitened_head = head @ (directions * spreads)
    if not continuous:  # a shift of all scores changes no action, but a shift of all controls does
        whitened_head -= whitened_head.mean(axis=0)
    turn = np.linalg.svd(whitened_head)[2][:width] if len(live) else np.zeros((0, 0))
    padding = ((0, width - len(turn)), (0, 0))
    return mean, np.pad(turn @ (directions / spreads).T, padding), np.pad(turn @ (directions * spreads).T, padding).T


def align(network: Network, features: np.ndarray) -> Network:
    """Add the change of basis to the encoder and fold its inverse into the head's first layer."""
    weight, bias = matrices(network.head[0])
    mean, forward, inverse = _aligned_basis(features, weight, features.shape[1])
    return Network(
        encoder=[*network.encoder, linear(forward, -forward @ mean)],
        head=[linear(weight @ inverse, bias + weight @ mean), *list(network.head)[1:]],
    )


def unalign(network: Network) -> Network:
    """Move the change of basis into the head, which gives back the encoder that was trained."""
    (forward, shift), (weight, bias) = matrices(network.encoder[-1]), matrices(network.head[0])
    return Network(encoder=list(network.encoder)[:-1], head=[linear(weight @ forward, bias + weight @ shift)])


def bottleneck_for(wide: np.ndarray, outputs: np.ndarray, continuous: bool = False) -> tuple[Affine, Affine]:
    """Maps from wide features to 16, and from those to the outputs, by reduced-rank regression."""
    centred = wide - wide.mean(axis=0, dtype=np.float64)
    weight = np.linalg.lstsq(centred, outputs - outputs.mean(axis=0), rcond=DEAD)[0].T
    mean, forward, inverse = _aligned_basis(wide, weight, N_FEATURES, continuous)
    return (forward, -forward @ mean), (weight @ inverse, outputs.mean(axis=0))


def add_bottleneck(network: Network, wide: np.ndarray, continuous: bool = False) -> Network:
    """Fit 16 linear features to a wider encoder's rollouts."""
    with torch.inference_mode():
        outputs = network.head(torch.from_numpy(wide)).double().numpy()
    narrow, head = bottleneck_for(wide, outputs, continuous)
    return Network(**network.parts(), bottleneck=[linear(*narrow)], bottleneck_head=[linear(*head)])
