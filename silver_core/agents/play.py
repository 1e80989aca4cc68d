"""Playing episodes: requests are shared among the workers, each of which steps its own together."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.arena import play_together
from silver_core.agents.requests import (
    EVERY_STEP,
    Alteration,
    EpisodeRequest,
    Labelling,
    Override,
    Sight,
    Steer,
    unaltered,
)
from silver_core.agents.workers import players_for, results_of
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec, Score
from silver_core.schema.return_ranges import return_range
from silver_core.schema.settings import PlayProtocol
from silver_core.stats import mean_interval
from silver_core.surrogates import Surrogate

__all__ = [
    "Alteration",
    "EpisodeRequest",
    "Override",
    "Report",
    "Sight",
    "Steer",
    "episode_seeds",
    "play",
    "play_requests",
    "score",
    "score_of",
    "unaltered",
]

Report = Callable[[float], None]

EPISODES_PER_TASK = 64


def episode_seeds(seed: int, purpose: str, count: int) -> list[int]:
    """Seeds for one purpose, apart from every other's. Asking for more keeps the first ones."""
    return np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]).generate_state(count).tolist()


def _silent(share: float) -> None:
    pass


def _with_objects_for(spec: EnvSpec, requests: Sequence[EpisodeRequest]) -> EnvSpec:
    """A model over found objects needs them, though its agent does not."""
    envs = [request.player.labels.env for request in requests if request.player]
    found = next((env.objects for env in envs if env and env.objects), None)
    return spec.changed(objects=found) if found and not spec.objects else spec


def play_requests(
    agent: Agent, requests: Sequence[EpisodeRequest], protocol: PlayProtocol, report: Report = _silent
) -> list[Rollouts]:
    """Play every request. The agent labels the states that it asks for and carries its own state along, whoever plays.

    Args:
        agent: Its card names the environment.
        requests: The episodes to play.
        protocol: How a standard Atari game is played.
        report: Told the share that is done.

    Returns:
        The steps of each request, in the order given. Those of a fork begin at the fork.
    """
    spec = _with_objects_for(agent.card.env, requests)
    # A batch's size changes the last bit of a network's sums. So the split into tasks depends on the requests alone,
    # and any number of workers gives the same episodes.
    shared = spec.pixels and spec.independent
    n_tasks = min(len(requests), 2 * -(-len(requests) // (2 * EPISODES_PER_TASK))) if shared else 1
    tasks = [partial(play_together, agent, spec, protocol, requests[task::n_tasks]) for task in range(n_tasks)]
    # A running Gymnasium environment cannot be sent to another process.
    stays = not spec.standard_atari and any(request.origin for request in requests)
    results = results_of(tasks, 1 if stays else players_for(agent), report, agent.card.runs_own_code)
    played: dict[int, Rollouts] = {}
    for task, episodes in enumerate(results):
        played |= zip(range(task, len(requests), n_tasks), episodes, strict=True)
    return [played[number] for number in range(len(requests))]


def play(
    agent: Agent,
    seeds: Sequence[int],
    protocol: PlayProtocol,
    player: Surrogate | None = None,
    report: Report = _silent,
    alteration: Alteration = unaltered,
    labelling: Labelling = EVERY_STEP,
) -> Rollouts:
    """One episode for each seed, played by the agent or by a surrogate of it.

    Args:
        agent: It labels the states, whoever plays.
        seeds: One for each episode.
        protocol: How a standard Atari game is played.
        player: A surrogate that acts in the agent's place.
        report: Told the share that is done.
        alteration: Changes what the agent is shown; see `EpisodeRequest`.
        labelling: The steps at which the agent's answer is wanted, if the `player` can do without it.

    Returns:
        The episodes, in the order of their seeds.
    """
    requests = [EpisodeRequest(player, seed, alteration, labelling=labelling) for seed in seeds]
    return Rollouts.join(play_requests(agent, requests, protocol, report))


def score(agent: Agent, episodes: int, seed: int, protocol: PlayProtocol, report: Report = _silent) -> Score:
    """Play so many evaluation episodes, whose seeds follow from `seed`, and sum them up."""
    return score_of(
        agent, play(agent, episode_seeds(seed, "evaluate", episodes), protocol, report=report), seed, protocol
    )


def score_of(agent: Agent, played: Rollouts, seed: int, protocol: PlayProtocol) -> Score:
    """The score of evaluation episodes that were played with this `seed` and `protocol`."""
    if own := agent.card.env.atari and agent.card.env.preprocessing:
        protocol = PlayProtocol(sticky=min(own.sticky, 0.9), noops=0)
    counts = np.bincount(played.actions, minlength=played.outputs.shape[1])
    return Score(
        returns=mean_interval(played.returns, return_range(agent.card.env, played.returns)),
        episodes=len(played.lengths),
        seed=seed,
        protocol=protocol,
        action_shares=() if agent.card.env.continuous else tuple(counts / len(played)),
        live_features=played.live_features,
        states=len(played),
        distinct_states=played.distinct_states,
    )
