"""An exported model, cut down to the graph that `OnnxPolicy` plays."""

from dataclasses import dataclass, replace

import numpy as np

from silver_core.agents.basis import Affine
from silver_core.agents.importing.onnx_models.controls import controls_of
from silver_core.agents.importing.onnx_models.inputs import Wired
from silver_core.agents.importing.onnx_models.outputs import choose_output, try_outputs
from silver_core.agents.importing.onnx_models.recurrence import join_states, pair_states, states_behind
from silver_core.agents.importing.request import Request
from silver_core.agents.policies.onnx import FEATURES, NEXT_STATE, NOISE, OWN, STATE
from silver_core.agents.policies.onnx_feeding import batch_size, run_model
from silver_core.errors import SilverError
from silver_core.phrasing import listed

_OWN_FEATURES = OWN + FEATURES


@dataclass(frozen=True)
class Prepared:
    wired: Wired
    outputs: dict[str, str]
    """For each output of the stored model, its tensor. The answer comes first."""
    notes: list[str]
    singly: bool = False
    """Whether it must be given one state at a time."""

    @property
    def content(self) -> bytes:
        return self.wired.cut(self.outputs, self.singly)

    def narrowed(self, bottleneck: Affine) -> "Prepared":
        """With weight × features + bias in place of its features."""
        graph, (weight, bias) = self.wired.graph, (array.astype(np.float32) for array in bottleneck)
        narrow = graph.add("Gemm", graph.rows(self.outputs[_OWN_FEATURES], weight.shape[1]), weight, bias, transB=1)
        return replace(self, outputs=self.outputs | {_OWN_FEATURES: narrow})


def _last_hidden_layer(wired: Wired, output: str) -> str:
    """What the output's last dense layer reads."""
    for node in map(wired.graph.maker, wired.graph.upstream([output])):
        if node is not None and node.op_type in ("Gemm", "MatMul") and not node.output[0].startswith(OWN):
            return str(next(filter(wired.reads_the_observation, node.input), node.input[0]))
    raise SilverError(f"The model has no dense layer to take features from. Give it a second output, {FEATURES!r}.")


def _checked_in_batches(prepared: Prepared, state_width: int) -> Prepared:
    """An agent plays one state at a time at home. It is given batches here only if they change no answer."""
    wired, names, rng = prepared.wired, list(prepared.outputs), np.random.default_rng(0)
    rows, singles = wired.rows, replace(prepared, singly=True).content
    widths = {NOISE: len(wired.env.action_names), STATE: state_width}
    others = {name: rng.uniform(-0.5, 0.5, (len(rows), width)) for name, width in widths.items()}
    each = ((rows[[row]], {name: own[[row]] for name, own in others.items()}) for row in range(len(rows)))
    expected = np.vstack([np.hstack(run_model(singles, wired.env, row, names, own)) for row, own in each])
    try:
        together = np.hstack(run_model(content := prepared.content, wired.env, rows, names, others))
    except SilverError:
        return replace(prepared, singly=True)
    if together.shape != expected.shape:
        return replace(prepared, singly=True)
    if np.allclose(together, expected, 1e-3, 1e-4, equal_nan=True):
        return prepared
    cause = "as it does after a softmax over the wrong axis, or batch normalisation in training mode"
    if batch_size(content):
        raise SilverError(f"The model's answer depends on the rest of its batch, {cause}. Export it for one state.")
    note = (
        f"Its answer to a state depends on the other states in a batch, {cause}. It is given one state at a time, "
        "as in a plain loop. Check the export."
    )
    return replace(prepared, singly=True, notes=[*prepared.notes, note])


def prepare(wired: Wired, request: Request, logits: list[str]) -> Prepared:
    """Find the model's answer, recurrent state and features.

    Args:
        wired: The model, which gains nodes.
        request: The researcher's word on its output and its controls.
        logits: Tensors that are known to be logits.
    """
    trials, errors = try_outputs(wired)
    pairs = pair_states(wired, {name: values.shape[1] for name, values in trials.items() if name != request.output})
    trials = {name: values for name, values in trials.items() if name not in pairs.values()}
    choice, notes = choose_output(wired, trials, errors, request.output, logits)
    answer = choice.tensor
    if wired.env.continuous:
        answer, warnings = controls_of(wired, answer, trials, request.controls)
        notes += warnings
    outputs = {OWN + (choice.kind or "action"): answer}
    given = [name for name in wired.graph.outputs[1:] if name.removeprefix(OWN) == FEATURES]
    pairs, state_width = states_behind(wired, answer, pairs), 0
    if given or pairs or wired.env.pixels:
        outputs[_OWN_FEATURES] = given[0] if given else _last_hidden_layer(wired, choice.tensor)
    if pairs:
        outputs[NEXT_STATE], state_width = join_states(wired, pairs)
        carried = listed((f"{output[:60]!r} to {name[:60]!r}" for name, output in pairs.items()), most=8)
        notes.append(f"Its recurrent state starts each episode at zero, and is carried from {carried}.")
    return _checked_in_batches(Prepared(wired, outputs, notes), state_width)
