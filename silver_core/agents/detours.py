"""Playing episodes with a detour: a few random steps, after which the agent must find its own way on."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

import numpy as np

from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.episodes import Episode
from silver_core.agents.play import EpisodeRequest, Override, Report, Steer, episode_seeds, play_requests
from silver_core.concepts import States
from silver_core.concepts.games import GAMES
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.detours import DETOUR_STEPS, Detour, DetourPlan
from silver_core.schema.settings import PlayProtocol

LONGEST_SHARE = 0.25
"""Of an episode's steps. A longer detour would leave a short episode nothing to show."""


def _plan(env: EnvSpec, usual: Rollouts, seeds: Sequence[int], steps: int) -> DetourPlan:
    """A detour for each seed, timed by the `usual` episodes in turn."""
    # Random actions would do nothing during a game's opening tune.
    live = GAMES[env.rom].live(States.of(usual)) if env.rom in GAMES else np.ones(len(usual), bool)
    detours = []
    for episode, seed in zip(cycle(range(len(usual.lengths))), seeds):
        rng = np.random.default_rng(seed)
        live_steps = np.flatnonzero(live[usual.rows(episode)]).tolist() or [0]
        start = live_steps[rng.integers((len(live_steps) + 1) // 2)]
        length = int(np.clip(LONGEST_SHARE * usual.lengths[episode], 1, steps))
        actions = [environments.random_action(env, rng).tolist() for _ in range(length)]
        detours.append(Detour(start=start, actions=actions))
    return DetourPlan(detours=detours)


def plan_detours(env: EnvSpec, usual: Rollouts, seed: int, steps: int = DETOUR_STEPS) -> DetourPlan:
    """A random detour for each episode, in the first half of its live play.

    Args:
        env: The episodes' environment.
        usual: The agent's own episodes. Played from the same seeds, each differs only from its detour on.
        seed: Decides where each detour starts, and its actions.
        steps: The most steps in a detour.
    """
    return _plan(env, usual, episode_seeds(seed, "detour", len(usual.lengths)), steps)


def _steering(detour: Detour, episode: Episode, seed: int) -> Steer:
    def steer(step: int, action: np.ndarray) -> np.ndarray:
        return np.asarray(detour.actions[step - detour.start]) if detour.start <= step < detour.end else action

    return steer


def _branching(env: EnvSpec, seed: int, usual: Rollouts) -> tuple[int, Override]:
    (detour,) = _plan(env, usual, [seed], DETOUR_STEPS).detours
    return detour.start, partial(_steering, detour)


def requests_with_detours(env: EnvSpec, seeds: Sequence[int], seed: int) -> list[EpisodeRequest]:
    """Each gives the agent's own episode and then, by a fork, that of the detour which `plan_detours` gives it.

    Args:
        env: The environment of an agent that `forks_cheaply`.
        seeds: One for each request.
        seed: Decides where each detour starts, and its actions.
    """
    pairs = zip(seeds, episode_seeds(seed, "detour", len(seeds)), strict=True)
    return [EpisodeRequest(None, own, branching=partial(_branching, env, detour)) for own, detour in pairs]


def _opening(agent: Agent, usual: Rollouts | None, episode: int, detour: Detour) -> Rollouts | None:
    """Only a network over pictures costs enough to be spared."""
    if usual is None or not agent.card.env.pixels:
        return None
    return usual.opening(episode, min(detour.start, usual.lengths[episode] - 1))


def play_detours(
    agent: Agent,
    seeds: Sequence[int],
    plan: DetourPlan,
    protocol: PlayProtocol,
    report: Report,
    usual: Rollouts | None = None,
) -> Rollouts:
    """Whole episodes in which the agent plays every step but those of its detour.

    Args:
        agent: It labels every state, those of the detours too.
        seeds: One for each of the plan's detours.
        plan: As `plan_detours` gives it.
        protocol: How Atari games are played.
        report: Told the share that is done.
        usual: The agent's own episodes of these seeds. With them, it is not asked again before a detour.
    """
    requests = [
        EpisodeRequest(None, seed, override=partial(_steering, detour), opening=_opening(agent, usual, number, detour))
        for number, (seed, detour) in enumerate(zip(seeds, plan.detours, strict=True))
    ]
    return Rollouts.join(play_requests(agent, requests, protocol, report))


def detours_to_learn_from(
    agent: Agent, usual: Rollouts, count: int, seed: int, protocol: PlayProtocol, report: Report
) -> Rollouts:
    """Episodes with a detour, which share neither a seed nor a detour with those that a model is judged on.

    Args:
        agent: It labels every state.
        usual: Collected episodes, which show when play is live and how long it lasts.
        count: How many episodes.
        seed: The run's.
        protocol: How Atari games are played.
        report: Told the share that is done.
    """
    plan = _plan(agent.card.env, usual, episode_seeds(seed, "concept detour", count), DETOUR_STEPS)
    return play_detours(agent, episode_seeds(seed, "concept detour episodes", count), plan, protocol, report)
