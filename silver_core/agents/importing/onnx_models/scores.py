"""From an output that chooses among discrete actions to a score for each action, where the graph holds one."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from silver_core.agents import environments
from silver_core.agents.importing.onnx_models.graph import Graph
from silver_core.agents.importing.onnx_models.inputs import Wired
from silver_core.agents.policies.answers import outputs_for
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec, Outputs

_LEAST_PROBABILITY = np.array(1e-30, np.float32)
_LOWEST_LOGIT = np.array(-1e9, np.float32)


@dataclass(frozen=True)
class Choice:
    """How one output chooses."""

    tensor: str
    kind: Outputs | None
    """None for an action alone."""
    actions: np.ndarray
    """What it takes in the trial states."""


def _options(env: EnvSpec) -> np.ndarray:
    """(actions, options), for actions that make several choices at once."""
    return np.eye(len(env.action_names)) if env.standard_atari else environments.example(env).actions.options_taken()


def _actions(values: np.ndarray, env: EnvSpec) -> np.ndarray:
    return np.array([outputs_for(row, env).argmax() for row in values])


def _maximised(graph: Graph, tensor: str, depth: int = 2) -> list[str]:
    """The tensors whose ArgMax an action is: one for each of its choices. Empty if it is made in another way."""
    node = graph.maker(graph.source(tensor))
    if node is not None and node.op_type == "Concat" and depth:
        branches = [_maximised(graph, each, depth - 1) for each in node.input]
        return [each for branch in branches for each in branch] if all(branches) else []
    return list(node.input[:1]) if node is not None and node.op_type == "ArgMax" else []


def _as_scores(graph: Graph, tensor: str, values: np.ndarray, logits: list[str]) -> tuple[str, Outputs]:
    """Probabilities become logits. Otherwise the name, or what was drawn from the tensor, tells its kind."""
    rows, name = graph.rows(tensor, values.shape[1]), tensor.lower()
    if (values >= 0).all() and np.allclose(values.sum(axis=1), 1, atol=1e-3):
        return graph.add("Log", graph.add("Max", rows, _LEAST_PROBABILITY)), "logits"
    if tensor in logits or re.search("logit|dist_input", name) or np.allclose(logsumexp(values, axis=1), 0, atol=1e-4):
        return rows, "logits"
    return rows, "values" if re.search(r"value|(?<![a-z])q(?![a-z])", name) else "scores"


def _scored(wired: Wired, branches: dict[str, np.ndarray], logits: list[str]) -> Choice:
    graph, options = wired.graph, _options(wired.env)
    tensors, kinds = zip(*(_as_scores(graph, *branch, logits) for branch in branches.items()), strict=True)
    tensor, values = graph.add("Concat", *tensors, axis=1), np.hstack(list(branches.values()))
    if values.shape[1] == options.shape[1] and (len(branches) > 1 or values.shape[1] != len(options)):
        # Choices are made apart, so a combination's score is the sum of its options'.
        tensor = graph.add("MatMul", graph.add("Max", tensor, _LOWEST_LOGIT), options.T.astype(np.float32))
        values = np.maximum(values, _LOWEST_LOGIT) @ options.T
    return Choice(tensor, kinds[0] if len(set(kinds)) == 1 else "scores", _actions(values, wired.env))


def choice_of(wired: Wired, output: str, values: np.ndarray, logits: list[str]) -> Choice:
    """Read an output as an action, or as scores. Raises SilverError if it is neither.

    Args:
        wired: The model, which gains the nodes that the scores need.
        output: The output's name.
        values: Its values in the trial states.
        logits: Tensors that are known to be logits.
    """
    if values.shape[1] in _options(wired.env).shape:
        return _scored(wired, {output: values}, logits)
    plain = Choice(output, None, _actions(values, wired.env))
    if branches := _maximised(wired.graph, output):
        try:
            scored = _scored(wired, {tensor: wired.values_of(tensor) for tensor in branches}, logits)
        except SilverError:
            return plain
        if (scored.actions == plain.actions).all():
            return scored
    return plain
