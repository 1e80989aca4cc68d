"""From a Stable-Baselines3 or sb3-contrib model to an agent that acts as its `predict` does."""

import math
from dataclasses import replace
from functools import partial

from silver_core.agents import environments
from silver_core.agents.agent import Agent, network_agent
from silver_core.agents.basis import add_bottleneck, align
from silver_core.agents.environments.atari import bare
from silver_core.agents.importing.request import Request
from silver_core.agents.importing.sb3_files import SavedModel, read_saved_model
from silver_core.agents.importing.sb3_networks import cannot_rebuild, family_of, parts_of
from silver_core.agents.importing.sb3_spaces import network_for
from silver_core.agents.importing.wide_features import games_to_fit, with_agreement
from silver_core.agents.networks import N_FEATURES
from silver_core.schema.cards import EnvSpec
from silver_core.schema.env_setup import EnvSetup, Wrapper


def _with_record(setup: EnvSetup, saved: SavedModel) -> EnvSetup:
    """The Zoo's setup, under the researcher's: their arguments win, and their wrappers replace the Zoo's."""
    if saved.record is None:
        return setup
    recorded = saved.record.setup
    wrappers = recorded.wrappers
    if saved.record.frame_stack > 1:
        wrappers += (Wrapper(name="FrameStack", arguments={"n_stack": saved.record.frame_stack}),)
    return setup.changed(arguments=recorded.arguments | setup.arguments, wrappers=setup.wrappers or wrappers)


def _padded_with_the_mean(spec: EnvSpec, saved: SavedModel) -> EnvSpec:
    """Where frames were normalised and then stacked, a game began with normalised zeros: the mean, that is."""
    moments = saved.statistics.moments.get(None) if saved.statistics else None
    shape = environments.example(spec).layout.parts[0].space.shape
    if moments is None or len(moments.mean) == math.prod(shape) or not spec.setup.wrappers:
        return spec
    *inner, stack = spec.setup.wrappers
    if stack.name != "FrameStack" or len(shape) > 1:
        raise cannot_rebuild("statistics of another size than its wrapped observations")
    stack = stack.changed(arguments=stack.arguments | {"padding": moments.mean.tolist()})
    return spec.changed(setup=spec.setup.changed(wrappers=(*inner, stack)))


def _environment(request: Request, saved: SavedModel, pixels: bool, masks: bool) -> EnvSpec:
    if environments.is_atari(request.env):
        if saved.record and pixels:
            saved.record.check_atari()
        # SB3's Atari wrappers press FIRE at each new life, so its agents never learn to.
        return request.environment().changed(press_fire=True)
    setup = request.setup if pixels else _with_record(request.setup, saved)
    return _padded_with_the_mean(replace(request, setup=setup).environment(masks), saved)


def _notes(saved: SavedModel, spec: EnvSpec) -> list[str]:
    notes = list(saved.notes)
    if saved.record and saved.record.env and bare(saved.record.env) != bare(spec.id.rpartition(":")[2]):
        notes.append(f"Its RL Zoo folder says that it was trained on {saved.record.env[:100]}.")
    return notes


def sb3_agent(request: Request) -> Agent:
    saved = read_saved_model(request.path, request.statistics, request.unnormalised)
    family = family_of(saved)
    parts = parts_of(saved, family)
    spec = _environment(request, saved, "encoder" in parts, family.masks)
    agent_with = partial(
        network_agent,
        request.name,
        spec,
        algo=family.algorithm(saved),
        outputs="controls" if spec.continuous else family.outputs,
        steps=saved.steps,
        origin="imported",
        notes=_notes(saved, spec),
        trained_sticky=saved.record.sticky if saved.record and spec.atari else None,
    )
    agent = agent_with(network_for(parts, saved, spec)).as_stored()
    narrow = len(agent.card.feature_names) <= N_FEATURES
    if not (spec.pixels or agent.policy.recurrent) or (narrow and (agent.policy.recurrent or spec.continuous)):
        return agent
    features = games_to_fit(agent, request.progress).features
    if narrow:
        return agent_with(align(agent.network, features)).as_stored()
    agent = agent_with(add_bottleneck(agent.network, features, spec.continuous)).as_stored()
    return with_agreement(agent, features.shape[1], agent.policy.from_features)
