"""Fitting a bottleneck to an imported encoder, and saying how much it keeps."""

from collections.abc import Callable

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.basis import ALIGNMENT_EPISODES
from silver_core.agents.play import episode_seeds, play
from silver_core.schema.arrays import Rollouts
from silver_core.schema.progress import Progress
from silver_core.schema.settings import PlayProtocol


def episodes_to_fit(agent: Agent, progress: Progress) -> Rollouts:
    progress("Fitting the features", 0)
    return play(agent, episode_seeds(0, "align", ALIGNMENT_EPISODES), PlayProtocol())


def with_agreement(agent: Agent, width: int, head: Callable[[np.ndarray], np.ndarray]) -> Agent:
    """The narrowed agent, whose card says how often `head` gives its action from the narrow features alone."""
    unseen = play(agent, episode_seeds(0, "validate", ALIGNMENT_EPISODES), PlayProtocol())
    agreement = float((agent.card.env.choice_of(head(unseen.features)) == unseen.actions).mean())
    note = (
        f"Its {width} features were reduced to {unseen.features.shape[1]} by a linear bottleneck, which alone agrees "
        f"with the agent in {agreement:.1%} of held-out states. Labels come from the real agent."
    )
    return agent.with_card(bottleneck_agreement=agreement, notes=(note, *agent.card.notes))
