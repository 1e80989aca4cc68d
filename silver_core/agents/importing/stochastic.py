"""Whether an imported policy can be sampled, and what to say of its score when it is and when it is not."""

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.errors import SilverError
from silver_core.schema.arrays import Ending, Rollouts
from silver_core.schema.cards import AgentCard, Sampling
from silver_core.stats import direction, mean_interval

NOTABLE_GAP, GLARING_GAP = 0.1, 0.5
"""Shares of the larger return. The first must also lie beyond chance."""
_ENDLESS = ("Pendulum", "ToyCar", "HalfCheetah", "Swimmer", "Reacher", "Pusher")


def _some_outputs(agent: Agent) -> np.ndarray:
    states, state = episodes.sample_states(agent.card.env), agent.policy.initial_state()
    outputs = []
    for row in range(len(states)):
        step = agent.policy.step(states[[row]], [state])
        outputs.append(step.response.outputs[0])
        (state,) = step.policy_states
    return np.array(outputs)


def sampling_of(agent: Agent) -> Sampling | None:
    """How the agent's outputs would be sampled. None if they define no probabilities."""
    if agent.card.env.continuous:
        return "controls" if agent.policy.samples_controls else None
    if agent.card.outputs != "scores":
        return "logits" if agent.card.outputs == "logits" else None
    outputs = _some_outputs(agent)
    if np.isin(outputs[outputs >= 0], (0, 1)).all() and (outputs.max(axis=1) == 1).all():
        return None
    # An action that is masked lies below zero.
    sums_to_one = np.allclose(outputs.clip(0).sum(axis=1), 1, atol=1e-3)
    return "probabilities" if sums_to_one and (agent.card.env.setup.masks or outputs.min() >= 0) else "logits"


def as_sampled(agent: Agent) -> Agent:
    """The agent, sampling its actions. One that cannot is refused, with the reason."""
    if sampling := sampling_of(agent):
        return agent.with_card(sampling=sampling, outputs="logits" if sampling == "logits" else agent.card.outputs)
    if agent.card.env.continuous:
        raise SilverError(
            "This policy gives no spread for its controls, so they cannot be sampled. Leave out --sample."
        )
    if agent.card.outputs == "values":
        raise SilverError("This policy gives Q-values, which define no probabilities. Leave out --sample.")
    raise SilverError("This policy gives only its action. For --sample, let it return its logits or probabilities.")


def both_ways_note(card: AgentCard, sampled: np.ndarray, greedy: np.ndarray) -> str | None:
    """What to say of the returns on the same seeds. None if they do not differ."""
    gap = sampled - greedy
    largest = max(abs(sampled.mean()), abs(greedy.mean()))
    least = NOTABLE_GAP if direction(mean_interval(gap)) else GLARING_GAP
    # Scores of an unknown kind may be Q-values, which only lose by being sampled.
    unknown = card.outputs == "scores" and not card.sampling
    if abs(gap.mean()) <= least * largest or (unknown and gap.mean() < 0):
        return None
    style = ",.0f" if largest >= 100 else ".3g"
    figures = (
        f"On the same seeds it scores {mean_interval(sampled).text(style)} when it samples its actions, and "
        f"{mean_interval(greedy).text(style)} when it always takes the likeliest."
    )
    if card.sampling:
        return f"{figures} It samples here."
    return f"{figures} It takes the likeliest here. To play it as it was trained, import it with --sample."


def time_out_note(card: AgentCard, played: Rollouts) -> str | None:
    """None unless most episodes ran out of time where that is a failure: not where lasting earns the reward."""
    timed_out = played.endings == Ending.TRUNCATED
    earning = played.per_episode(played.rewards > 0) > played.lengths / 2
    if card.env.family in _ENDLESS or (timed_out & ~earning).mean() <= 0.5:
        return None
    which = f"{timed_out.sum()} of its {len(timed_out)} episodes" if len(timed_out) > 1 else "Its episode"
    cause = "ran out of time, or stood still for 30 seconds" if card.env.atari else "ran out of time"
    return (
        f"{which} {cause}. If its task has an end, the agent may be stuck: check its wrappers"
        f"{'' if card.sampling else ', and whether it should sample'}."
    )
