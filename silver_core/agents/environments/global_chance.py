"""Python's and NumPy's global generators, lent to one episode at a time."""

import random
from typing import Any

import numpy as np


def _exchange(states: tuple[Any, Any]) -> tuple[Any, Any]:
    earlier = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002
    return earlier


def _comparable(states: tuple[Any, Any]) -> tuple[Any, ...]:
    return states[0], states[1]["state"]["key"].tobytes(), states[1]["state"]["pos"]


class GlobalChance:
    """Inside it, `random` and `np.random` carry on from where this episode left them.

    An environment that draws from them then plays as it would alone, whatever is played beside it.
    """

    def __init__(self, seed: int) -> None:
        self._states = random.Random(seed).getstate(), np.random.RandomState(seed).get_state(legacy=False)
        self._first_states = self._states

    @property
    def was_used(self) -> bool:
        return _comparable(self._states) != _comparable(self._first_states)

    def __enter__(self) -> None:
        self._states = _exchange(self._states)

    def __exit__(self, *fault: object) -> None:
        self._states = _exchange(self._states)
