"""The features of a researcher's function or class, where its observation is too large for that, or is not all."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from silver_core.agents import environments
from silver_core.concepts import States, concepts_for
from silver_core.errors import SilverError
from silver_core.files.frozen import Frozen
from silver_core.schema.cards import EnvSpec

COARSE_CELLS = 12


def _coarse(env: EnvSpec, rows: np.ndarray) -> np.ndarray:
    """Each observation's largest array, with its two longest axes shrunk to a few cells."""
    parts = environments.example(env).layout.parts
    values = max(parts, key=lambda part: part.columns.stop - part.start).values(rows).astype(np.float32)
    pictures = []
    for picture in map(np.atleast_2d, values):
        picture = np.moveaxis(picture, np.sort(np.argsort(picture.shape)[-2:]), (0, 1))
        planes = np.ascontiguousarray(picture.reshape(*picture.shape[:2], -1)[..., -4:])
        pictures.append(cv2.resize(planes, (COARSE_CELLS, COARSE_CELLS), interpolation=cv2.INTER_AREA).ravel())
    return np.array(pictures)


class FeatureSource(Frozen):
    kind: Literal["layer", "concepts", "memory", "picture"]
    """Its last hidden layer; the game's concepts; an Atari game's bytes of memory; or its picture, much shrunk."""
    width: int = 0
    """Of the hidden layer."""
    concepts: tuple[str, ...] = ()
    weight: tuple[tuple[float, ...], ...] = ()
    bias: tuple[float, ...] = ()
    """Of a linear bottleneck, if it has one."""

    @cached_property
    def _bottleneck(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.weight).T, np.array(self.bias)

    def _layers(self, layers: Sequence[np.ndarray | None]) -> np.ndarray:
        if any(layer is not None and len(layer) != self.width for layer in layers):
            raise SilverError(
                "The policy's last hidden layer has changed its size. Give it --features MODULE:FUNCTION."
            )
        # Code may answer some steps without its network, as when it presses FIRE to begin.
        return np.array([np.zeros(self.width, np.float32) if layer is None else layer for layer in layers])

    def read(self, env: EnvSpec, states: States, layers: Sequence[np.ndarray | None]) -> np.ndarray:
        """(states, features) float32. `layers` holds each state's hidden layer, where that was watched."""
        if self.kind == "layer":
            wide = self._layers(layers)
        elif self.kind == "picture":
            wide = _coarse(env, states.observations)
        elif not len(states.ram):
            raise SilverError("This agent's features come from the game's memory, which observations alone lack.")
        else:
            wide = states.ram if self.kind == "memory" else concepts_for(env).read(states, self.concepts)
        weight, bias = self._bottleneck
        return (wide @ weight + bias if self.weight else wide).astype(np.float32)
