"""Batched rollouts: many games stepped together, so that a policy sees them all at once."""

import zlib
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.agents.cached_policy import CachedPolicy
from silver_core.agents.networks import one_thread
from silver_core.agents.policies.base import Response, outputs_for
from silver_core.agents.workers import MOST_WORKERS, results_of, workers_for
from silver_core.concepts import States
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec, Score
from silver_core.schema.return_ranges import return_range
from silver_core.schema.settings import PlayProtocol
from silver_core.stats import mean_interval
from silver_core.surrogates import Surrogate

Report = Callable[[float], None]
Sight = Callable[[], tuple[np.ndarray, np.ndarray]]
"""Called once before each step of one game: the observation and the memory that the agent is shown."""
Alteration = Callable[[episodes.Game, int], Sight]
"""Given a game that has just started, and its seed. It must leave the game as it is, and is sent to the workers."""

BATCH = 32
GAMES_PER_TASK = 64


def game_seeds(seed: int, purpose: str, count: int) -> list[int]:
    """Seeds for one purpose, apart from every other's. Asking for more keeps the first ones."""
    return np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]).generate_state(count).tolist()


def _silent(share: float) -> None:
    pass


def unaltered(game: episodes.Game, seed: int) -> Sight:
    return lambda: (game.observation, game.ram)


class Match(NamedTuple):
    player: Surrogate | None
    """None is the agent."""
    seed: int
    alteration: Alteration = unaltered
    """With one, the stored features and outputs are those of what the agent was shown. The rest is the true game's."""


class _Step(NamedTuple):
    features: np.ndarray
    outputs: np.ndarray
    executed: np.ndarray
    reward: float
    lives: int
    ram: np.ndarray
    fingerprint: int


@dataclass
class _Playing:
    """A match under way."""

    number: int
    player: Surrogate | None
    seed: int
    game: episodes.Game
    sight: Sight
    steps: list[_Step] = field(default_factory=list)
    _shown_ram: np.ndarray | None = None

    def look(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The memory, the step before's memory and the observation, as the agent is shown them."""
        observation, ram = self.sight()
        previous_ram = ram if self._shown_ram is None else self._shown_ram
        self._shown_ram = ram
        return ram, previous_ram, observation

    def step(self, features: np.ndarray, outputs: np.ndarray, action: np.ndarray) -> None:
        lives = self.game.lives
        ram = self.game.ram
        fingerprint = zlib.crc32(np.ascontiguousarray(self.game.observation).data)
        reward = self.game.step(action)
        self.steps.append(_Step(features, outputs, action, reward, lives, ram, fingerprint))

    def rollout(self, spec: EnvSpec) -> Rollouts:
        features, outputs, executed, rewards, lives, ram, fingerprints = map(np.array, zip(*self.steps, strict=True))
        return Rollouts(
            features=features,
            outputs=outputs,
            actions=spec.choice_of(outputs),
            executed=executed if executed.ndim > 1 else executed.astype(np.int16),
            rewards=rewards.astype(np.float32),
            lives=lives.astype(np.int16),
            ram=ram,
            fingerprints=fingerprints.astype(np.uint32),
            lengths=np.array([len(self.steps)]),
            seeds=np.array([self.seed]),
        )


@dataclass(frozen=True)
class _Arena:
    """All that a worker needs to play matches."""

    spec: EnvSpec
    protocol: PlayProtocol
    respond: Callable[[States], Response]
    remembers: bool = False

    def _start(self, number: int, match: Match) -> _Playing:
        game = episodes.start(self.spec, self.protocol, match.seed)
        return _Playing(number, match.player, match.seed, game, match.alteration(game, match.seed))

    def _step(self, running: list[_Playing], respond: Callable[[States], Response]) -> None:
        ram, previous_ram, observations = map(np.array, zip(*(match.look() for match in running), strict=True))
        states = States(ram, previous_ram, observations)
        features, outputs = respond(states)
        states = (
            States(ram, previous_ram, features=features) if self.spec.pixels else replace(states, features=features)
        )
        actions = outputs.copy() if self.spec.continuous else outputs.argmax(axis=1)
        for player in {id(match.player): match.player for match in running if match.player}.values():
            rows = [row for row, match in enumerate(running) if match.player is player]
            actions[rows] = self.spec.carried_out(player.act(states[rows]), outputs[rows])
        for row, match in enumerate(running):
            match.step(features[row], outputs[row], actions[row])

    def _play_task(self, matches: Sequence[Match]) -> list[Rollouts]:
        waiting = deque(enumerate(matches))
        running: list[_Playing] = []
        finished: dict[int, Rollouts] = {}
        respond = CachedPolicy(self.respond) if self.remembers else self.respond
        with one_thread():
            while waiting or running:
                while waiting and len(running) < BATCH:
                    running.append(self._start(*waiting.popleft()))
                self._step(running, respond)
                finished |= {match.number: match.rollout(self.spec) for match in running if match.game.over}
                running = [match for match in running if not match.game.over]
        return [finished[number] for number in range(len(matches))]

    def play(self, matches: Sequence[Match], report: Report, most_workers: int = MOST_WORKERS) -> list[Rollouts]:
        """A batch's size changes the last bit of a network's sums. So the split into tasks depends on the
        matches alone, and any number of workers gives the same games.
        """
        n_tasks = min(len(matches), 2 * -(-len(matches) // (2 * GAMES_PER_TASK))) if self.spec.atari else 1
        tasks = [partial(self._play_task, matches[task::n_tasks]) for task in range(n_tasks)]
        played: dict[int, Rollouts] = {}
        for task, results in enumerate(results_of(tasks, most_workers, report)):
            played |= zip(range(task, len(matches), n_tasks), results, strict=True)
        return [played[number] for number in range(len(matches))]


def play_matches(
    agent: Agent, matches: Sequence[Match], protocol: PlayProtocol, report: Report = _silent
) -> list[Rollouts]:
    """Every match played to its end, in the order given. The agent labels each state, whoever plays."""
    remembers = agent.card.env.atari and agent.policy.READS_OBSERVATION_ALONE
    arena = _Arena(agent.card.env, protocol, agent.policy.respond, remembers)
    return arena.play(matches, report, workers_for(agent, MOST_WORKERS))


def play(
    agent: Agent,
    seeds: Sequence[int],
    protocol: PlayProtocol,
    player: Surrogate | None = None,
    report: Report = _silent,
    alteration: Alteration = unaltered,
) -> Rollouts:
    """One game for each seed, played by the agent or by a surrogate of it. See `Match`."""
    return Rollouts.join(play_matches(agent, [Match(player, seed, alteration) for seed in seeds], protocol, report))


def _own_response(player: Surrogate, spec: EnvSpec, states: States) -> Response:
    return Response(player.read(states), outputs_for(player.act(states), spec))


def play_alone(
    player: Surrogate, spec: EnvSpec, seeds: Sequence[int], protocol: PlayProtocol, report: Report = _silent
) -> Rollouts:
    """Games of a surrogate that reads the game itself, with no agent run. Features and outputs are its own."""
    arena = _Arena(spec, protocol, partial(_own_response, player, spec))
    return Rollouts.join(arena.play([Match(None, seed) for seed in seeds], report))


def score(agent: Agent, episodes: int, seed: int, protocol: PlayProtocol, report: Report = _silent) -> Score:
    played = play(agent, game_seeds(seed, "evaluate", episodes), protocol, report=report)
    counts = np.bincount(played.actions, minlength=played.outputs.shape[1])
    return Score(
        returns=mean_interval(played.returns, return_range(agent.card.env, played.returns)),
        episodes=episodes,
        seed=seed,
        protocol=protocol,
        action_shares=() if agent.card.env.continuous else tuple(counts / len(played)),
        live_features=played.live_features,
        states=len(played),
        distinct_states=played.distinct_states,
    )
