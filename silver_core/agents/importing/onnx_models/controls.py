"""From an output of continuous controls to controls in the environment's units, with their spread if it is given."""

import re

import numpy as np

from silver_core.agents.importing.onnx_models.draws import add_noise
from silver_core.agents.importing.onnx_models.graph import Graph, attribute
from silver_core.agents.importing.onnx_models.inputs import Wired
from silver_core.agents.importing.request import Scaling
from silver_core.agents.policies.onnx import NOISE
from silver_core.phrasing import listed

_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_ENDLESS = np.array([[-np.inf], [np.inf]])
_SCALED = "--controls scaled if −1 to 1 stood for those bounds in training, as in RLlib or under RescaleAction"
_SQUASHED = "--controls squashed if they first went through tanh, as SAC's means do"


def reach(graph: Graph, tensor: str, depth: int = 8) -> np.ndarray:
    """The lowest and highest values that the graph's last operators let through, as two rows."""
    node = graph.maker(graph.source(tensor))
    if node is None or not depth or not node.input:
        return _ENDLESS
    if node.op_type == "Tanh":
        return np.array([[-1.0], [1.0]])
    given = [graph.constant(name) for name in node.input]
    if node.op_type == "Clip":
        # The limits are attributes before opset 11, and inputs from then on.
        low, high = (*given[1:], None, None)[:2]
        low = attribute(node, "min", -np.inf) if low is None else low.ravel()
        high = attribute(node, "max", np.inf) if high is None else high.ravel()
        return reach(graph, node.input[0], depth - 1).clip(low, high)
    if node.op_type in _ARITHMETIC and sum(each is None for each in given) == 1:
        sides = [reach(graph, n, depth - 1) if g is None else g.ravel() for n, g in zip(node.input, given, strict=True)]
        with np.errstate(all="ignore"):
            return np.sort(_ARITHMETIC[node.op_type](*sides), axis=0)
    return _ENDLESS


def _spans(limits: np.ndarray, bounds: np.ndarray) -> bool:
    return limits.shape[1] in (1, bounds.shape[1]) and np.allclose(limits, bounds, 1e-4, 1e-6)


def _spread(wired: Wired, trials: dict[str, np.ndarray]) -> str | None:
    """The standard deviation, from another output that is named as one, or as its logarithm."""
    graph, count = wired.graph, len(wired.env.action_names)
    for name, values in trials.items():
        if values.shape[1] == count and (found := re.search(r"(log)?[\W_]?(std|sigma)", name.lower())):
            return graph.add("Exp", graph.rows(name, count)) if found[1] else graph.rows(name, count)
    return None


def _scaling(limits: np.ndarray, bounds: np.ndarray, is_a_mean: bool) -> tuple[Scaling, list[str]]:
    """What a file most likely means by its controls, and a warning where it could mean otherwise."""
    unit = np.array([[-1.0], [1.0]]).repeat(bounds.shape[1], axis=1)
    ranges = listed(dict.fromkeys(f"{low:g} to {high:g}".replace("-", "−") for low, high in bounds.T), most=4)
    if _spans(limits, bounds):
        return "as-is", []
    if _spans(limits, unit):
        return "scaled", [
            f"The model keeps its controls within −1 to 1, so they are scaled to the bounds ({ranges}), as "
            "Stable-Baselines3 scales SAC's and TD3's. If they reached the environment unscaled in training, import "
            "it again with --controls as-is."
        ]
    options = [_SCALED] * (not _spans(bounds, unit)) + [_SQUASHED] * is_a_mean
    warning = (
        f"The file does not say what its controls' units are. They are played as they are, clipped to the bounds "
        f"({ranges}). Import it again with {', or with '.join(options)}."
    )
    return "as-is", [warning] if options else []


def controls_of(
    wired: Wired, output: str, trials: dict[str, np.ndarray], scaling: Scaling | None
) -> tuple[str, list[str]]:
    """Add the nodes that turn an output into the controls that are played.

    Args:
        wired: The model.
        output: One that holds the controls, or their means followed by the logarithms of their standard deviations.
        trials: Every output's values in the trial states.
        scaling: What the researcher says of its units, if anything.

    Returns:
        The controls' tensor, and what the agent's card should say of them.
    """
    graph, count, bounds = wired.graph, len(wired.env.action_names), np.array(wired.env.action_bounds, np.float32)
    width, limits, notes = trials[output].shape[1], reach(graph, output), []
    controls, spread = graph.rows(output, width), None
    if width > count:
        controls, spread = graph.columns(controls, 0, count), graph.add("Exp", graph.columns(controls, count, width))
        notes.append(
            "Its output has two numbers for each control. They are read as RLlib writes them: the means, and then "
            "the logarithms of the standard deviations."
        )
    elif NOISE not in graph.upstream([output]) and np.isinf(limits).all():
        spread = _spread(wired, {name: values for name, values in trials.items() if name != output})
    if spread:
        controls = graph.add("Add", controls, graph.add("Mul", spread, add_noise(graph, wired.env)))
    if scaling is None:
        scaling, warnings = _scaling(limits, bounds, bool(spread) or bool(re.search(r"mean|\bmu\b", output.lower())))
        notes += warnings
    else:
        notes.append(f"It was imported with --controls {scaling}.")
    if scaling == "squashed":
        controls = graph.add("Tanh", controls)
    if scaling != "as-is":
        controls = graph.add("Add", graph.add("Mul", controls, (bounds[1] - bounds[0]) / 2), bounds.mean(axis=0))
    return controls, notes
