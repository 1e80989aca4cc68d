"""Pairing a model's state inputs with the outputs that give their next values, and joining them into one row."""

import math
import re
from dataclasses import dataclass

from silver_core.agents.importing.onnx_models.graph import Graph
from silver_core.agents.importing.onnx_models.inputs import Wired, one_state
from silver_core.agents.policies.onnx import FEATURES, STATE
from silver_core.errors import SilverError

_TIMING = r"(?<![a-z])((in|out)(put)?s?|next|new|prev(ious)?|initial|final|updated)(?![a-z])"
_ANSWERING = re.compile(rf"act|logit|prob|policy|value|mean|{FEATURES}")


def _stem(name: str) -> str:
    """What h0 and hn, or state_in_1 and state_out_1, have in common."""
    bare = re.sub(r"[^a-z0-9]", "", re.sub(_TIMING, "", name.lower()))
    return re.sub(r"^([hc])[01nxt]$", r"\1", bare)


def _batch(wired: Wired) -> int | str:
    shape = wired.graph.shape_of(wired.observing[0]) or []
    return shape[0] if len(shape) > 1 else 1


def _size(wired: Wired, name: str) -> int:
    """How many numbers a state input holds for each observation."""
    batch = _batch(wired)
    return math.prod(one_state(wired.graph.shape_of(name))) // (batch if isinstance(batch, int) else 1)


def pair_states(wired: Wired, widths: dict[str, int]) -> dict[str, str]:
    """For each state input, its output: the one of its size that is named alike, or else the next in order.

    An input that only passes through to an output is no state. It is replaced by zeros.

    Args:
        wired: The model.
        widths: How many numbers each output gives for one observation.
    """
    graph = wired.graph
    for name in [name for name in wired.unfed if name in map(graph.source, graph.outputs)]:
        graph.fill(name, one_state(graph.shape_of(name)), 0)
    fitting = {
        name: [out for out, width in widths.items() if width == _size(wired, name) and name in graph.upstream([out])]
        for name in wired.unfed
    }
    pairs = {name: out for name, outs in fitting.items() for out in outs if _stem(out) == _stem(name)}
    # Exporters put the state after the answer, so the last inputs take the last outputs.
    for name in reversed([name for name in fitting if name not in pairs]):
        free = [out for out in fitting[name] if out not in pairs.values() and not _ANSWERING.search(out.lower())]
        if free and len(pairs) + 1 < len(widths):
            pairs[name] = free[-1]
    return {name: pairs[name] for name in fitting if name in pairs}


@dataclass(frozen=True)
class _Axes:
    """How a state tensor's axes lie, beside the batch's."""

    shape: list[int]
    """With -1 for the batch, where the file shows which axis that is."""

    @classmethod
    def of(cls, wired: Wired, name: str) -> "_Axes":
        declared, batch = wired.graph.shape_of(name) or [], _batch(wired)
        likely = [axis for axis, length in enumerate(declared) if length == batch]
        likely += [axis for axis, length in enumerate(declared) if isinstance(length, str)]
        return cls([-1 if [axis] == likely[:1] else length for axis, length in enumerate(one_state(declared))])

    @property
    def batch_first(self) -> list[int]:
        return sorted(range(len(self.shape)), key=lambda axis: self.shape[axis] != -1)

    def from_rows(self, graph: Graph, rows: str) -> str:
        tensor = graph.reshaped(rows, [self.shape[axis] for axis in self.batch_first])
        return graph.add("Transpose", tensor, perm=[self.batch_first.index(axis) for axis in range(len(self.shape))])

    def to_rows(self, graph: Graph, tensor: str, width: int) -> str:
        return graph.rows(graph.add("Transpose", graph.reshaped(tensor, self.shape), perm=self.batch_first), width)


def states_behind(wired: Wired, answer: str, pairs: dict[str, str]) -> dict[str, str]:
    """The pairs that the answer depends on, at this step or through an earlier one. A critic's are left out."""
    needed: dict[str, str] = {}
    while True:
        read = set(wired.graph.upstream([answer, *needed.values()]))
        names = [name for name in wired.unfed if name in read]
        if unknown := [name for name in names if name not in pairs]:
            raise SilverError(
                f"{wired.env.title} has nothing for the model's input {unknown[0][:60]!r}. Give the model one input, "
                "or one for each key of the observation, named as the key. A recurrent state needs a fixed size, and "
                "an output of that size for its next value."
            )
        if len(names) == len(needed):
            return needed
        needed = {name: pairs[name] for name in names}


def join_states(wired: Wired, pairs: dict[str, str]) -> tuple[str, int]:
    """Feed the state inputs from the one input `STATE`.

    Returns:
        The tensor of its next value, and its width.
    """
    graph = wired.graph
    if list(pairs) == [STATE]:
        return pairs[STATE], _size(wired, STATE)
    start, following = 0, []
    for name, output in pairs.items():
        axes, width = _Axes.of(wired, name), _size(wired, name)
        following.append(axes.to_rows(graph, output, width))
        own = axes.from_rows(graph, graph.columns(STATE, start, start + width))
        graph.replace(name, graph.add("Cast", own, to=graph.type_of(name)))
        start += width
    graph.add_input(STATE, ["batch", start])
    return graph.add("Concat", *following, axis=1), start
