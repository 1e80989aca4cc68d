"""From a Stable-Baselines3 or sb3-contrib model to an agent that acts as its `predict` does."""

import math
from dataclasses import replace

from silver_core.agents import environments
from silver_core.agents.agent import Agent, observing_agent
from silver_core.agents.basis import add_bottleneck, align
from silver_core.agents.environments.atari import bare
from silver_core.agents.importing.assumptions import frames_note
from silver_core.agents.importing.request import Request
from silver_core.agents.importing.sb3_files import SavedModel, read_saved_model
from silver_core.agents.importing.sb3_networks import cannot_rebuild, family_of, parts_of
from silver_core.agents.importing.sb3_spaces import network_for, takes_usual_frames
from silver_core.agents.importing.wide_features import episodes_to_fit, with_agreement
from silver_core.agents.networks import N_FEATURES, Network
from silver_core.agents.policies.network import NetworkPolicy
from silver_core.schema.cards import EnvSpec
from silver_core.schema.env_setup import EnvSetup


def _with_record(setup: EnvSetup, saved: SavedModel) -> EnvSetup:
    """The Zoo's setup, under the researcher's: their arguments win, and their wrappers replace the Zoo's."""
    if saved.record is None:
        return setup
    recorded = saved.record.played_setup
    return setup.changed(arguments=recorded.arguments | setup.arguments, wrappers=setup.wrappers or recorded.wrappers)


def _padded_with_the_mean(spec: EnvSpec, saved: SavedModel) -> EnvSpec:
    """Where frames were normalised and then stacked, an episode began with normalised zeros: the mean, that is."""
    moments = saved.statistics.moments.get(None) if saved.statistics else None
    shape = environments.example(spec).layout.parts[0].space.shape
    if moments is None or len(moments.mean) == math.prod(shape) or not spec.setup.wrappers:
        return spec
    *inner, stack = spec.setup.wrappers
    if stack.name != "FrameStack" or len(shape) > 1:
        raise cannot_rebuild("statistics of another size than its wrapped observations")
    stack = stack.changed(arguments=stack.arguments | {"padding": moments.mean.tolist()})
    return spec.changed(setup=spec.setup.changed(wrappers=(*inner, stack)))


def _environment(request: Request, saved: SavedModel, masks: bool) -> EnvSpec:
    record = saved.record
    if environments.is_atari(request.env):
        usual = record is None or (record.has_usual_frames and takes_usual_frames(saved))
        if usual and not (request.setup.arguments or request.setup.wrappers):
            # SB3's Atari wrappers press FIRE at each new life, so its agents never learn to.
            return request.environment().changed(press_fire=True)
        if record and bare(record.env) == bare(request.env):
            # Ids of one game differ in the frames that they skip.
            request = replace(request, env=record.env)
    spec = replace(request, setup=_with_record(request.setup, saved)).environment(masks)
    return spec if spec.standard_atari else _padded_with_the_mean(spec, saved)


def _notes(saved: SavedModel, spec: EnvSpec) -> list[str]:
    notes = list(saved.notes)
    if saved.record and saved.record.env and bare(saved.record.env) != bare(spec.id.rpartition(":")[2]):
        notes.append(f"Its RL Zoo folder says that it was trained on {saved.record.env[:100]}.")
    if spec.standard_atari and not saved.record:
        notes.append(frames_note(spec))
    return notes


def sb3_agent(request: Request) -> Agent:
    saved = read_saved_model(request.path, request.statistics, request.unnormalised)
    family = family_of(saved)
    parts = parts_of(saved, family)
    spec = _environment(request, saved, family.masks)
    network = network_for(parts, saved, spec)
    own_features = bool(len(network.encoder) or len(network.memory))

    def agent_with(network: Network) -> Agent:
        return observing_agent(
            request.name,
            spec,
            NetworkPolicy(network, spec, exact=True),
            own_features,
            architecture=network.architecture(),
            algo=family.algorithm(saved),
            outputs="controls" if spec.continuous else family.outputs,
            steps=saved.steps,
            origin="imported",
            notes=_notes(saved, spec),
            trained_sticky=saved.record.sticky if saved.record and spec.standard_atari else None,
        ).as_stored()

    agent = agent_with(network)
    narrow = len(agent.card.feature_names) <= N_FEATURES
    if not own_features or (narrow and (agent.policy.recurrent or spec.continuous)):
        return agent
    features = episodes_to_fit(agent, request.progress).features
    if narrow:
        return agent_with(align(agent.network, features))
    agent = agent_with(add_bottleneck(agent.network, features, spec.continuous))
    return with_agreement(agent, features.shape[1], agent.policy.from_features)
