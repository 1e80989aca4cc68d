"""Choosing the features of a researcher's function or class: its last hidden layer if it can be reached."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.agents.basis import bottleneck_for
from silver_core.agents.networks import N_FEATURES
from silver_core.agents.play import EpisodeRequest, episode_seeds, play_requests
from silver_core.agents.policies.function import FunctionPolicy
from silver_core.agents.policies.function_features import FeatureSource
from silver_core.concepts import concepts_for, has_concepts
from silver_core.schema.arrays import Rollouts
from silver_core.schema.progress import Progress
from silver_core.schema.settings import PlayProtocol

FITTING_EPISODES, FITTING_STEPS = 4, 750
ENOUGH_STATES, MOST_FITTING_EPISODES = 1_500, 64

_UNREACHED = "No hidden layer of a torch network could be reached, so its features are "
_NOTES: dict[Literal["layer", "concepts", "memory", "picture"], str] = {
    "layer": "Its features are its last hidden layer.",
    "concepts": _UNREACHED + "the game's concepts.",
    "memory": _UNREACHED + "the game's memory. --features MODULE:FUNCTION gives it others.",
    "picture": _UNREACHED + "its picture, much shrunk. --features MODULE:FUNCTION gives it others.",
}


def _source(policy: FunctionPolicy) -> FeatureSource | None:
    """None where the observation serves: it is a few numbers, and either decides the action or is all there is."""
    env, states = policy.env, episodes.sample_states(policy.env)
    outputs, layers = policy.answers(states.observations, [policy.initial_state()] * len(states), hidden=True)
    widths = {len(layer) for layer in layers if layer is not None}
    if not env.pixels and np.allclose(outputs, policy.outputs_in_turn(states[::-1])[::-1], atol=1e-4):
        return None
    if len(widths) == 1:
        return FeatureSource(kind="layer", width=widths.pop())
    if env.atari and has_concepts(env):
        return FeatureSource(kind="concepts", concepts=concepts_for(env).names)
    return FeatureSource(kind="memory" if env.atari else "picture") if env.pixels else None


def _openings(agent: Agent, purpose: str) -> Rollouts:
    """The opening of a few episodes, or of more if they are short."""
    played: list[Rollouts] = []
    seeds = episode_seeds(0, purpose, MOST_FITTING_EPISODES)
    while seeds and sum(map(len, played)) < ENOUGH_STATES:
        requests = [EpisodeRequest(None, seed, most_steps=FITTING_STEPS) for seed in seeds[:FITTING_EPISODES]]
        played += play_requests(agent, requests, PlayProtocol())
        del seeds[:FITTING_EPISODES]
    return Rollouts.join(played)


def with_features(policy: FunctionPolicy, agent_of: Callable[[FunctionPolicy], Agent], progress: Progress) -> Agent:
    """The agent, with features that SILVER can use.

    Args:
        policy: It has no encoder of its own.
        agent_of: Makes the agent for a policy.
        progress: Told while a bottleneck is fitted.
    """
    source = _source(policy)
    if source is None:
        return agent_of(policy)
    agent, note = agent_of(policy.with_source(source)), _NOTES[source.kind]
    width = len(agent.card.feature_names)
    if source.kind == "concepts":
        agent = agent.with_card(feature_names=source.concepts)
    elif width > N_FEATURES:
        progress("Fitting the features", 0)
        fitted = _openings(agent, "align")
        (weight, bias), head = bottleneck_for(fitted.features, fitted.outputs.astype(np.float64))
        agent = agent_of(policy.with_source(source.changed(weight=weight.tolist(), bias=bias.tolist())))
        progress("Fitting the features", 0.5)
        unseen, choice_of = _openings(agent, "validate"), policy.env.choice_of
        agreement = float((choice_of(unseen.features @ head[0].T + head[1]) == choice_of(unseen.outputs)).mean())
        agent = agent.with_card(bottleneck_agreement=agreement)
        note += (
            f" The {width} were reduced to {N_FEATURES} by a linear bottleneck, which alone gives the agent's "
            f"best action in {agreement:.1%} of held-out states. Labels come from the real agent."
        )
    return agent.with_card(notes=(*agent.card.notes, note))
