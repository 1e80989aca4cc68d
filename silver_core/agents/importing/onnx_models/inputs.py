"""Finding which of an exported model's inputs take the observation, and giving their open lengths a value."""

import math
import re
from dataclasses import dataclass

import numpy as np

from silver_core.agents.importing.onnx_models.graph import Graph, Shape
from silver_core.agents.policies.onnx import NOISE, OWN
from silver_core.agents.policies.onnx_feeding import forms_for, is_mask, parts_called, run_model, takes_the_whole
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec

_STATE_LIKE = re.compile(r"hidden|memor|recurrent|lstm|gru|rnn|state_?(in|[hc]\b)|^[hc](x|0|_?in|_0)?$|^silver:")
_FILLED = {r"mask": 1, r"seq_?len": 1, r"episode_?start|done|reset": 0}
"""Inputs that keep one value. The recurrent state is zero when an episode starts, so the model need not reset it."""


def masks_read(graph: Graph) -> list[str]:
    """The inputs that are named as masks, and that some output is computed from."""
    read = set(graph.upstream(graph.outputs))
    return [name for name in graph.inputs if is_mask(name) and name in read and len(graph.inputs) > 1]


def _observing(graph: Graph, env: EnvSpec) -> list[str]:
    """The inputs that the environment feeds. One that takes the whole observation comes first."""
    named = [name for name in graph.inputs if parts_called(name, env)]
    masks = [name for name in masks_read(graph) if name not in named]
    others = [name for name in graph.inputs if name not in masks and name != NOISE]
    if not others:
        raise SilverError("The model has no input for the observation. Export it again, with an example of one.")
    whole = min(others, key=lambda name: ("obs" not in name.lower(), bool(_STATE_LIKE.search(name.lower()))))
    return [*(named or [whole]), *(masks if env.setup.masks else [])]


def _settled(declared: Shape | None, form: tuple[int, ...]) -> Shape:
    """An input's shape with no open length but the batch's, for a form of one observation."""
    size = math.prod(form)
    if declared is None:
        return ["batch", *form]
    if len(declared) == 1 and isinstance(declared[0], str) and size > 1:
        return [size]
    batch, rest = declared[:1], declared[1:]
    if len(rest) == len(form) and all(isinstance(a, str) or a == b for a, b in zip(rest, form, strict=True)):
        return [*batch, *form]
    # The last open axis takes what is left. Any other is that of a sequence, which has one step.
    fixed = [length if isinstance(length, int) else 1 for length in rest]
    if open_axes := [axis for axis, length in enumerate(rest) if isinstance(length, str)]:
        fixed[open_axes[-1]] = max(1, size // math.prod(fixed))
    return [*batch, *fixed]


def one_state(shape: Shape | None) -> list[int]:
    """An input's shape when each open length is 1."""
    return [length if isinstance(length, int) else 1 for length in shape or []]


@dataclass(frozen=True)
class Wired:
    """A graph whose inputs for the observation are known, and some states to try it on."""

    graph: Graph
    env: EnvSpec
    observing: list[str]
    rows: np.ndarray

    @property
    def unfed(self) -> list[str]:
        """The inputs that neither the environment nor the sampling feeds."""
        return [name for name in self.graph.inputs if name not in (*self.observing, NOISE)]

    def cut(self, outputs: dict[str, str], singly: bool = False) -> bytes:
        """The file of a model with these outputs. With `singly`, an open batch holds one state."""
        graph = self.graph.copy() if singly else self.graph
        for name in self.observing if singly else []:
            if (shape := graph.shape_of(name)) and isinstance(shape[0], str):
                graph.set_shape(name, [1, *shape[1:]])
        return graph.cut(outputs, self.observing[0])

    def values_of(self, tensor: str) -> np.ndarray:
        """A tensor's row for each of the states, asked one at a time, with zeros for every other input."""
        trial = Wired(self.graph.copy(), self.env, self.observing, self.rows)
        for name in self.unfed:
            trial.graph.fill(name, one_state(self.graph.shape_of(name)), 0)
        content = trial.cut({f"{OWN}trial": tensor}, singly=True)
        noise = np.zeros((len(self.rows), len(self.env.action_names)))
        return run_model(content, self.env, self.rows, [f"{OWN}trial"], {NOISE: noise})[0]

    def reads_the_observation(self, tensor: str) -> bool:
        return not set(self.observing).isdisjoint(self.graph.upstream([tensor]))


def wirings(graph: Graph, env: EnvSpec, rows: np.ndarray) -> list[Wired]:
    """The ways to feed the model, the likeliest first. There are several where its file leaves lengths open.

    Args:
        graph: The model, which is left as it is.
        env: The environment that it plays.
        rows: Observations to try it on.
    """
    observing = _observing(graph, env)
    whole = takes_the_whole(observing, env)
    forms = {name: forms_for(name, rows, env, whole and name == observing[0]) for name in observing}
    found: dict[str, Wired] = {}
    for choice in range(max(map(len, forms.values()))):
        shapes = {
            name: _settled(graph.shape_of(name), each[min(choice, len(each) - 1)].shape[1:])
            for name, each in forms.items()
        }
        if str(shapes) in found:
            continue
        wired = found[str(shapes)] = Wired(graph.copy(), env, observing, rows)
        for name, shape in shapes.items():
            wired.graph.set_shape(name, shape)
        for name in wired.unfed:
            for value in [value for pattern, value in _FILLED.items() if re.search(pattern, name.lower())][:1]:
                wired.graph.fill(name, one_state(graph.shape_of(name)), value)
    return list(found.values())
