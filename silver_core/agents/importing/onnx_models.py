"""From an ONNX file to an agent."""

from functools import partial

import numpy as np

from silver_core.agents.agent import Agent, observing_agent
from silver_core.agents.basis import bottleneck_for
from silver_core.agents.importing.request import Request
from silver_core.agents.importing.wide_features import games_to_fit, with_agreement
from silver_core.agents.networks import N_FEATURES
from silver_core.agents.policies import onnx_graphs
from silver_core.agents.policies.onnx import OnnxPolicy, takes_a_mask


def onnx_agent(request: Request) -> Agent:
    request.refuse_statistics()
    content = onnx_graphs.read_model(request.path)
    spec = request.environment(masks=takes_a_mask(content))
    # The usual Atari wrappers press FIRE at each new life, so agents never learn to.
    spec = spec.changed(press_fire=spec.atari)

    def agent_of(content: bytes) -> Agent:
        policy = OnnxPolicy(content, spec)
        facts = partial(observing_agent, algo="onnx", origin="imported", outputs=policy.outputs)
        return facts(request.name, spec, policy, policy.has_features).as_stored()

    if spec.pixels and not OnnxPolicy(content, spec).has_features:
        content = onnx_graphs.exposing_last_layer(content)
    agent = agent_of(content)
    width = len(agent.card.feature_names)
    if width <= N_FEATURES or not OnnxPolicy(content, spec).has_features or spec.continuous:
        return agent
    games = games_to_fit(agent, request.progress)
    narrow, (weight, bias) = bottleneck_for(games.features, games.outputs.astype(np.float64))
    narrowed = agent_of(onnx_graphs.narrowing_features(content, *narrow))
    return with_agreement(narrowed, width, lambda features: features @ weight.T + bias)
