"""An ONNX graph that can be read, added to, and cut down to the outputs that are wanted."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from silver_core.agents.policies.onnx import OWN
from silver_core.agents.policies.onnx_graphs import every, library

Shape = list[int | str]
"""A length that the file leaves open is given as its name, which may be empty."""
_RESHAPING = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Transpose", "Expand")


def _reads(node: Any) -> list[str]:
    """A node's branches may read tensors of the graph around them."""
    if not any(attribute.HasField("g") for attribute in node.attribute):
        return list(node.input)
    return [name for inner in every("NodeProto", node) for name in inner.input]


def attribute(node: Any, name: str, default: Any = None) -> Any:
    found = (library("onnx").helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


class Graph:
    """Tensors are known by their names. Only operators that every opset from 8 on writes alike are added."""

    def __init__(self, model: Any) -> None:
        self._onnx = library("onnx")
        self._model = self._onnx.ModelProto()
        self._model.CopyFrom(model)
        self._graph = self._model.graph
        self._weights = {tensor.name: tensor for tensor in self._graph.initializer}
        self._makers = {output: node for node in self._graph.node for output in node.output}
        self.outputs: list[str] = [output.name for output in self._graph.output]

    def copy(self) -> "Graph":
        return Graph(self._model)

    @property
    def inputs(self) -> list[str]:
        """Old exporters list the weights among the inputs. Those are left out, as are inputs that were replaced."""
        return [slot.name for slot in self._graph.input if slot.name not in self._weights | self._makers]

    def nodes(self, *kinds: str) -> list[Any]:
        return [node for node in self._graph.node if node.op_type in kinds]

    def _input(self, name: str) -> Any:
        return next(slot for slot in self._graph.input if slot.name == name).type.tensor_type

    def shape_of(self, name: str) -> Shape | None:
        """An input's shape. None where the file does not even give its number of axes."""
        kind = self._input(name)
        return [max(dim.dim_value, 0) or dim.dim_param for dim in kind.shape.dim] if kind.HasField("shape") else None

    def type_of(self, name: str) -> int:
        """An input's type of element, by ONNX's number for it."""
        return int(self._input(name).elem_type)

    def set_shape(self, name: str, shape: Shape) -> None:
        made = self._onnx.helper.make_tensor_type_proto(self.type_of(name), shape)
        self._input(name).CopyFrom(made.tensor_type)

    def add_input(self, name: str, shape: Shape) -> None:
        if name not in self.inputs:
            self._graph.input.append(
                self._onnx.helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, shape)
            )

    def maker(self, tensor: str) -> Any:
        """The node that gives a tensor. None for an input or a weight."""
        return self._makers.get(tensor)

    def source(self, tensor: str) -> str:
        """The tensor whose values this one holds, before any change of shape or type."""
        seen = {tensor}
        while (node := self.maker(tensor)) is not None and node.op_type in _RESHAPING and node.input:
            if (tensor := node.input[0]) in seen:
                break
            seen.add(tensor)
        return tensor

    def constant(self, tensor: str) -> np.ndarray | None:
        """A tensor's values, if the file holds them."""
        tensor = self.source(tensor)
        node = self.maker(tensor)
        held = (
            attribute(node, "value") if node is not None and node.op_type == "Constant" else self._weights.get(tensor)
        )
        return None if held is None else self._onnx.numpy_helper.to_array(held)

    def upstream(self, tensors: Iterable[str]) -> list[str]:
        """These tensors and all that they are computed from, the nearest first."""
        found = list(dict.fromkeys(tensors))
        seen = set(found)
        for tensor in found:
            if (node := self.maker(tensor)) is not None:
                new = [name for name in dict.fromkeys(_reads(node)) if name not in seen]
                seen.update(new)
                found.extend(new)
        return found

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, whose inputs are tensors or arrays, and return its output."""
        names = [
            each if isinstance(each, str) else self.add("Constant", value=self._onnx.numpy_helper.from_array(each))
            for each in inputs
        ]
        output = f"{OWN}{len(self._graph.node)}"
        while output in self._makers:
            output += "'"
        self._graph.node.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
        self._makers[output] = self._graph.node[-1]
        return output

    def replace(self, tensor: str, by: str) -> None:
        """Let an input, or a node's output, take its values from another tensor."""
        if (old := self.maker(tensor)) is not None:
            old.ClearField("output")
        self._graph.node.append(self._onnx.helper.make_node("Identity", [by], [tensor]))
        self._makers[tensor] = self._graph.node[-1]

    def fill(self, name: str, shape: list[int], value: float) -> None:
        """Replace an input by a constant."""
        filled = self.add("Expand", np.array(value, np.float32), np.array(shape, np.int64))
        self.replace(name, self.add("Cast", filled, to=self.type_of(name)))

    def reshaped(self, tensor: str, shape: list[int]) -> str:
        return self.add("Reshape", tensor, np.array(shape, np.int64))

    def floats(self, tensor: str) -> str:
        return self.add("Cast", tensor, to=self._onnx.TensorProto.FLOAT)

    def rows(self, tensor: str, width: int) -> str:
        """The tensor as a matrix of floats, with a row for each state."""
        return self.reshaped(self.floats(tensor), [-1, width])

    def columns(self, matrix: str, start: int, stop: int) -> str:
        return self.add("Gather", matrix, np.arange(start, stop, dtype=np.int64), axis=1)

    def cut(self, outputs: Mapping[str, str], first_input: str) -> bytes:
        """A model's file with only what some tensors are computed from.

        Args:
            outputs: For each name of an output, the tensor that it gives. Each name must start with `OWN`.
            first_input: The input to put first. It is kept even if nothing reads it.
        """
        helper = self._onnx.helper
        needed = {first_input, *self.upstream(outputs.values())}
        slots = [slot for slot in self._graph.input if slot.name in needed and slot.name not in self._makers]
        nodes = [node for node in self._graph.node if needed.intersection(node.output)]
        graph = helper.make_graph(
            nodes,
            "policy",
            sorted(slots, key=lambda slot: slot.name != first_input),
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [tensor for name, tensor in self._weights.items() if name in needed],
        )
        # A model that was prepared here before already has tensors of these names.
        taken = {name: f"{name} {len(nodes)}" for name in outputs}
        for node in graph.node:
            for names in (node.input, node.output):
                names[:] = [taken.get(name, name) for name in names]
        graph.node.extend(helper.make_node("Identity", [taken.get(own, own)], [name]) for name, own in outputs.items())
        model = helper.make_model(graph, opset_imports=self._model.opset_import, ir_version=self._model.ir_version)
        return bytes(model.SerializeToString())
