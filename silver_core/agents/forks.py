"""Forks: copies of a stored episode's environment and of the policy's state, to be played on in another way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.agents.episodes import Episode, Recording, ReplayError
from silver_core.agents.networks import one_thread
from silver_core.agents.policies.base import PolicyState
from silver_core.concepts import States
from silver_core.schema.settings import PlayProtocol

CHECKED_STEPS = 8


@dataclass(frozen=True, eq=False)
class Fork:
    """A moment before the agent decides. `EpisodeRequest.origin` plays on from it, any number of times."""

    episode: Episode
    policy_state: PolicyState
    """What the policy remembers of the steps before this one."""
    previous_ram: np.ndarray


def with_policy_state(agent: Agent | None, replayed: Iterable[Episode]) -> Iterator[Fork]:
    """Each state of a replay, with what the policy remembers there. Nothing is copied, so each is gone at the next."""
    policy, state, previous_ram = agent.policy if agent else None, None, None
    for episode in replayed:
        if previous_ram is None:
            state, previous_ram = policy.initial_state() if policy else None, episode.ram
        yield Fork(episode, state, previous_ram)
        if policy and policy.recurrent:
            with one_thread():
                states = States(episode.ram[None], previous_ram[None], episode.observation[None])
                (state,) = policy.step(states, [state]).policy_states
        previous_ram = episode.ram


def _check(agent: Agent, episode: Episode, recording: Recording) -> None:
    trial = episode.fork()
    # The last step is left out, since its check needs the whole return.
    for action in recording.actions[episode.steps : -1][:CHECKED_STEPS]:
        if what := recording.outcome_differs(trial, trial.step(action), 0.0) or recording.state_differs(trial):
            raise ReplayError(
                f"A copy of {agent.card.env.title} made at step {episode.steps} has another {what} than its "
                "recording, so it cannot be forked. Keep all of its state in its own attributes."
            )


def forks(
    agent: Agent, protocol: PlayProtocol, recording: Recording, steps: Iterable[int], pictures: bool = False
) -> Iterator[Fork]:
    """Bring back moments of a stored episode. Each is checked by playing the recorded actions on from it.

    Args:
        agent: The agent that played it, or whose state is wanted along it.
        protocol: The one that it was played under.
        recording: The episode.
        steps: The moments, each as the number of actions taken before it.
        pictures: Whether the forks are to be drawn.

    Yields:
        A fork for each of the steps, in increasing order.

    Raises:
        ReplayError: If the environment cannot be replayed, or a fork departs from the recording.
    """
    wanted = {int(step) for step in steps}
    if not wanted <= set(range(len(recording.actions))):
        raise ValueError(f"the episode has {len(recording.actions)} steps")
    moments = with_policy_state(agent, episodes.replay(agent.card.env, protocol, recording, pictures))
    while wanted:
        moment = next(moments)
        if moment.episode.steps in wanted:
            wanted.remove(moment.episode.steps)
            episode = moment.episode.fork()
            _check(agent, episode, recording)
            yield Fork(episode, agent.policy.copy_state(moment.policy_state), moment.previous_ram)
