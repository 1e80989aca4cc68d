"""From an ONNX file, as its exporter wrote it, to an agent.

`draws` takes the chance out of the graph, `inputs` feeds it, and `prepared` cuts it down to the output that is played.
"""

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent, observing_agent
from silver_core.agents.basis import bottleneck_for
from silver_core.agents.importing.assumptions import frames_note
from silver_core.agents.importing.onnx_models.draws import remove_draws
from silver_core.agents.importing.onnx_models.graph import Graph
from silver_core.agents.importing.onnx_models.inputs import masks_read, wirings
from silver_core.agents.importing.onnx_models.prepared import Prepared, prepare
from silver_core.agents.importing.request import Request
from silver_core.agents.importing.wide_features import episodes_to_fit, with_agreement
from silver_core.agents.networks import N_FEATURES
from silver_core.agents.policies import onnx_graphs
from silver_core.agents.policies.onnx import OnnxPolicy
from silver_core.agents.policies.onnx_feeding import parts_called
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec

TRIAL_STATES = 48


def _environment(request: Request, graph: Graph) -> tuple[EnvSpec, list[str]]:
    """ML-Agents gives every discrete policy an input for masks, whether or not its environment has any."""
    masks = masks_read(graph)
    try:
        return request.environment(masks=bool(masks)), []
    except SilverError:
        if not masks:
            raise
    spec = request.environment()
    note = (
        f"{spec.title} gives no action masks, so the model's input {masks[0][:60]!r} is given ones: all is allowed. "
        "If a wrapper gave masks in training, name it with --wrapper."
    )
    return spec, [] if parts_called(masks[0], spec) else [note]


def _prepared(request: Request, graph: Graph, spec: EnvSpec) -> Prepared:
    logits, errors = remove_draws(graph, spec), []
    for wired in wirings(graph, spec, episodes.sample_states(spec, TRIAL_STATES).observations):
        try:
            return prepare(wired, request, logits)
        except SilverError as error:
            errors.append(error)
    raise errors[0]


def onnx_agent(request: Request) -> Agent:
    request.refuse_statistics()
    graph = Graph(onnx_graphs.read_model(request.path))
    spec, notes = _environment(request, graph)
    if request.controls and not spec.continuous:
        raise SilverError(
            f"{spec.title} has discrete actions, so there are no controls to scale. Leave out --controls."
        )
    if spec.standard_atari:
        # The usual Atari wrappers press FIRE at each new life, so agents never learn to.
        spec, notes = spec.changed(press_fire=True), [*notes, frames_note(spec)]
    prepared = _prepared(request, graph, spec)

    def agent_of(prepared: Prepared) -> Agent:
        policy = OnnxPolicy(prepared.content, spec)
        facts = {"algo": "onnx", "origin": "imported", "outputs": policy.outputs, "notes": [*prepared.notes, *notes]}
        return observing_agent(request.name, spec, policy, policy.has_features, **facts).as_stored()

    agent = agent_of(prepared)
    width = len(agent.card.feature_names)
    if width <= N_FEATURES or len(prepared.outputs) == 1:
        return agent
    episodes = episodes_to_fit(agent, request.progress)
    narrow, (weight, bias) = bottleneck_for(episodes.features, episodes.outputs.astype(np.float64), spec.continuous)
    return with_agreement(agent_of(prepared.narrowed(narrow)), width, lambda features: features @ weight.T + bias)
