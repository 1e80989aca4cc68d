"""Surrogates of continuous actions. `predict` gives a number for each control, and `choose` the range of one."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

import numpy as np

from silver_core.schema.controls import Controls
from silver_core.surrogates.base import Affine, number_text
from silver_core.surrogates.tree import Tree


def _returns_controls(controls: Controls) -> str:
    return f"# The result is a list, with a number for each of {list(controls.names)!a}."


def _named(controls: Controls, values: Iterable[float]) -> str:
    return ", ".join(f"{name} {number_text(value)}" for name, value in zip(controls.names, values, strict=True))


class ControlTree(Tree):
    kind: Literal["control-tree"] = "control-tree"  # type: ignore[assignment]
    controls: Controls
    values: dict[int, tuple[float, ...]]
    """For each leaf's node. The node's own action is the range of the control in focus."""

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        widths = {len(values) for values in self.values.values()}
        if sorted(self.values) != self.leaves or widths != {len(self.controls.names)}:
            raise ValueError("every leaf needs a number for each control")

    @cached_property
    def _values_by_node(self) -> np.ndarray:
        table = np.zeros((len(self.nodes), len(self.controls.names)), np.float32)
        table[list(self.values)] = list(self.values.values())
        return table

    def _predict(self, states: np.ndarray) -> np.ndarray:
        return self._values_by_node[self.leaf_of(states)]

    def choose(self, states: np.ndarray) -> np.ndarray:
        return self.controls.range_of(self.predict(states))

    def in_words(self, states: np.ndarray) -> list[str]:
        return [_named(self.controls, values) for values in self.predict(states)]

    def action_name(self, leaf: int) -> str:
        return _named(self.controls, self.values[leaf])

    def _python_leaf(self, leaf: int) -> str:
        return str(list(self.values[leaf]))

    def _python_body(self) -> list[str]:
        return [_returns_controls(self.controls), *super()._python_body()]


class ControlLinear(Affine):
    kind: Literal["control-linear"] = "control-linear"
    controls: Controls

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if len(self.intercepts) != len(self.controls.names):
            raise ValueError("every control needs a sum")

    def sum_names(self) -> list[str]:
        return list(self.controls.names)

    def decide(self, sums: np.ndarray) -> np.ndarray:
        return self.controls.clipped(sums)

    def choose(self, states: np.ndarray) -> np.ndarray:
        return self.controls.range_of(self.predict(states))

    def in_words(self, states: np.ndarray) -> list[str]:
        return [_named(self.controls, values) for values in self.predict(states)]

    def decision_rule(self) -> str:
        return "Set each control to its sum, or to its limit if the sum lies beyond it."

    def _python_decision(self) -> list[str]:
        return [
            _returns_controls(self.controls),
            f"limits = {list(zip(self.controls.low, self.controls.high, strict=True))}",
            "return [min(max(total, low), high) for total, (low, high) in zip(sums, limits)]",
        ]
