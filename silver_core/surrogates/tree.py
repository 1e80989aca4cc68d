"""A decision tree whose splits test one feature, or the sum or difference of two."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from silver_core.concepts.words import or_stand_ins
from silver_core.files.frozen import Frozen
from silver_core.surrogates.base import Surrogate, number_text


class Quantity(Frozen):
    """features[feature] + sign × features[other]; the sign is 0 for a single feature."""

    feature: int
    other: int = 0
    sign: Literal[-1, 0, 1] = 0

    def of(self, states: np.ndarray) -> np.ndarray:
        """In single precision, as scikit-learn's trees see their inputs."""
        return states[..., self.feature] + np.float32(self.sign) * states[..., self.other]


class Node(Frozen):
    """A leaf has an action. A split goes to `low` when its quantity is at most the threshold, else to `high`."""

    action: int | None = None
    quantity: Quantity | None = None
    threshold: float = 0.0
    low: int = 0
    high: int = 0


class Tree(Surrogate):
    kind: Literal["tree"] = "tree"
    nodes: tuple[Node, ...]
    """The root first, and every node before its children."""

    def model_post_init(self, context: Any) -> None:
        inputs = range(len(self.labels.features))
        for index, node in enumerate(self.nodes or [Node()]):
            if node.quantity is None:
                sound = node.action in range(len(self.labels.actions))
            else:
                later = range(index + 1, len(self.nodes))
                sound = node.low in later and node.high in later
                sound = sound and node.quantity.feature in inputs and node.quantity.other in inputs
            if not sound:
                raise ValueError(f"node {index} refers to a node, feature or action that does not exist")
        children = [child for node in self.nodes if node.quantity for child in (node.low, node.high)]
        if sorted(children) != list(range(1, len(self.nodes))):
            raise ValueError("every node but the root must have exactly one split that leads to it")

    @property
    def leaves(self) -> list[int]:
        return [index for index, node in enumerate(self.nodes) if node.quantity is None]

    @property
    def size(self) -> int:
        return len(self.leaves)

    @cached_property
    def depth(self) -> int:
        return max(len(path) for path in self.paths()) - 1

    def quantities(self) -> list[Quantity]:
        tested = {node.quantity for node in self.nodes if node.quantity}
        return sorted(
            tested, key=lambda quantity: (quantity.feature, abs(quantity.sign), quantity.other, quantity.sign)
        )

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's feature, other, sign, low and high; its threshold; its action. A leaf leads to itself."""
        links = [
            (q.feature, q.other, q.sign, node.low, node.high) if (q := node.quantity) else (0, 0, 0, index, index)
            for index, node in enumerate(self.nodes)
        ]
        thresholds, actions = zip(*((node.threshold, node.action or 0) for node in self.nodes), strict=True)
        return np.array(links), np.array(thresholds), np.array(actions)

    def leaf_of(self, states: np.ndarray) -> np.ndarray:
        """The index in `nodes` of the leaf that each row of inputs reaches."""
        links, thresholds, _ = self._arrays
        rows = np.arange(len(states))
        reached: np.ndarray = np.zeros(len(states), np.int64)
        for _level in range(self.depth):
            feature, other, sign, low, high = np.unstack(links[reached], axis=1)
            values = states[rows, feature] + sign.astype(np.float32) * states[rows, other]
            reached = np.where(values <= thresholds[reached], low, high)
        return reached

    def _predict(self, states: np.ndarray) -> np.ndarray:
        return self._arrays[2][self.leaf_of(states)]

    def outcomes(self, states: np.ndarray) -> np.ndarray:
        return self.leaf_of(states)

    def path(self, state: np.ndarray) -> list[int]:
        """The nodes that one state passes, from the root to its leaf."""
        return self.paths()[self.leaf_of(state[None])[0]]

    def paths(self) -> list[list[int]]:
        """For each node, the nodes from the root down to it."""
        paths = [[0] for _ in self.nodes]
        for index, node in enumerate(self.nodes):
            if node.quantity:
                paths[node.low], paths[node.high] = [*paths[index], node.low], [*paths[index], node.high]
        return paths

    def name_of(self, quantity: Quantity) -> str:
        names = self.labels.features
        second = f" {'+' if quantity.sign > 0 else '−'} {names[quantity.other]}" if quantity.sign else ""
        return names[quantity.feature] + second

    def is_flag(self, quantity: Quantity) -> bool:
        return not quantity.sign and quantity.feature in self.labels.flags

    def asks_in_words(self, quantity: Quantity) -> bool:
        """Whether its questions about this are statements that name no number."""
        return self.is_flag(quantity)

    def question(self, index: int) -> tuple[str, str, int, int]:
        """A split in words: its subject, its comparison, and the nodes for yes and for no."""
        node = self.nodes[index]
        assert node.quantity is not None
        if self.is_flag(node.quantity):
            return self.name_of(node.quantity), "", node.high, node.low
        return self.name_of(node.quantity), f"≤ {number_text(node.threshold)}", node.low, node.high

    def leaf_terms(self, state: np.ndarray) -> dict[str, str]:
        """The move that each tactic in its leaves gives, for one row of inputs."""
        return {}

    def action_name(self, leaf: int) -> str:
        return self.labels.actions[self.nodes[leaf].action or 0]

    def _condition(self, quantity: Quantity, above: float, at_most: float) -> str:
        name = self.name_of(quantity)
        if self.is_flag(quantity):
            return name if at_most >= 1 else f"“{name}” is false"
        limits = [(words, limit) for words, limit in (("above", above), ("at most", at_most)) if np.isfinite(limit)]
        alternative = "" if quantity.sign else or_stand_ins(self.column(quantity.feature), above, at_most)
        return f"{name} is " + " but ".join(f"{words} {number_text(limit)}" for words, limit in limits) + alternative

    def ranges(self, leaf: int) -> dict[Quantity, tuple[float, float]]:
        """For each quantity tested on the way to a leaf, the limits (low, high] that it lies within."""
        ranges: dict[Quantity, tuple[float, float]] = {}
        for index, child in pairwise(self.paths()[leaf]):
            node = self.nodes[index]
            assert node.quantity is not None
            above, at_most = ranges.get(node.quantity, (-np.inf, np.inf))
            ranges[node.quantity] = (
                (above, min(at_most, node.threshold)) if child == node.low else (max(above, node.threshold), at_most)
            )
        return ranges

    def rule(self, leaf: int) -> str:
        """The way to a leaf in words. A quantity that is tested several times gets one range."""
        ranges = self.ranges(leaf)
        conditions = ", and ".join(self._condition(quantity, *limits) for quantity, limits in ranges.items())
        return f"If {conditions}, then {self.action_name(leaf)}." if ranges else f"Always {self.action_name(0)}."

    def rule_at(self, state: np.ndarray) -> str:
        """The rule for one row of its inputs, with a caveat where it speaks of something that is absent there."""
        leaf = self.path(state)[-1]
        rule = self.rule(leaf)
        absent = {quantity.feature: self.stand_in(quantity.feature, state) for quantity in self.ranges(leaf)}
        caveats = [
            f"Here {statement}, so “{self.labels.features[feature]}” is only a stand-in."
            for feature, statement in absent.items()
            if (none := self.column(feature).none) and none.value is None and statement == none.statement
        ]
        return " ".join([rule, *caveats])

    def rules(self) -> list[str]:
        return [self.rule(leaf) for leaf in self.leaves]

    def _python_leaf(self, leaf: int) -> str:
        return str(self.nodes[leaf].action)

    def _python_lines(self, index: int, indent: str) -> Iterator[str]:
        node = self.nodes[index]
        if node.quantity is None:
            yield f"{indent}return {self._python_leaf(index)}"
            return
        value = f"x[{node.quantity.feature}]"
        if node.quantity.sign:
            value = f"single({value} {'+' if node.quantity.sign > 0 else '-'} x[{node.quantity.other}])"
        yield f"{indent}if {value} <= {node.threshold!r}:"
        yield from self._python_lines(node.low, indent + "    ")
        yield from self._python_lines(node.high, indent)

    def _python_body(self) -> list[str]:
        return list(self._python_lines(0, ""))
