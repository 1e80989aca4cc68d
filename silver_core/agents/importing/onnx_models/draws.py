"""Taking the random draws out of an exported policy, so that all chance comes from the episode's seed."""

import numpy as np

from silver_core.agents.importing.onnx_models.graph import Graph, attribute
from silver_core.agents.policies.onnx import NOISE
from silver_core.schema.cards import EnvSpec

_FLOAT, _INT32 = 1, 6


def add_noise(graph: Graph, env: EnvSpec) -> str:
    """The input of standard normal draws, one for each control."""
    graph.add_input(NOISE, ["batch", len(env.action_names)])
    return NOISE


def remove_draws(graph: Graph, env: EnvSpec) -> list[str]:
    """Let a categorical draw take the likeliest action, and a normal draw of controls read the input `NOISE`.

    Returns:
        The tensors that categorical draws were made from. ONNX defines them to be logits.
    """
    logits = []
    for node in graph.nodes("Multinomial"):
        if node.input and node.output and attribute(node, "sample_size", 1) == 1:
            logits.append(node.input[0])
            likeliest = graph.add("ArgMax", node.input[0], axis=1, keepdims=1)
            graph.replace(node.output[0], graph.add("Cast", likeliest, to=attribute(node, "dtype", _INT32)))
    for node in graph.nodes("RandomNormal", "RandomNormalLike") if env.continuous else []:
        if node.output and attribute(node, "dtype", _FLOAT) == _FLOAT:
            shape = (
                graph.add("Shape", node.input[0]) if node.input else np.array(attribute(node, "shape", []), np.int64)
            )
            draws = graph.add("Reshape", add_noise(graph, env), shape)
            scaled = graph.add("Mul", draws, np.array(attribute(node, "scale", 1), np.float32))
            graph.replace(node.output[0], graph.add("Add", scaled, np.array(attribute(node, "mean", 0), np.float32)))
    return logits
