"""Reaching the last hidden layer of a torch network that someone else's code holds and calls."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

_linear = functional.linear


class HiddenLayer:
    """While it is entered, it keeps the input of the last dense layer that has a unit for each action.

    It stands in for `functional.linear`, which every `nn.Linear` calls, wherever the code keeps it. A
    `TorchFunctionMode` would see the same, but it slows every other operation too.
    """

    def __init__(self, actions: int) -> None:
        self._actions = actions
        self._input: torch.Tensor | None = None

    def _watched(self, input: torch.Tensor, *parameters: Any, **named: Any) -> torch.Tensor:
        result = _linear(input, *parameters, **named)
        if result.numel() == self._actions:
            self._input = input
        return result

    def __enter__(self) -> None:
        functional.linear = self._watched

    def __exit__(self, *fault: object) -> None:
        functional.linear = _linear

    def take(self) -> np.ndarray | None:
        """What was kept since the last call, as a vector. None if no such layer ran."""
        found, self._input = self._input, None
        return None if found is None else found.detach().cpu().float().numpy().flatten()
