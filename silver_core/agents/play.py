"""Batched rollouts: many games stepped together, so that the network sees them all at once."""

import zlib
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from silver_core.agents import games
from silver_core.agents.agent import Agent
from silver_core.agents.networks import one_thread
from silver_core.concepts import variables
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import Score
from silver_core.schema.settings import PlayProtocol
from silver_core.stats import mean_interval
from silver_core.surrogates import Surrogate

Match = tuple[Surrogate | None, int]
"""Who plays (None is the agent) and the game's seed."""

BATCH = 32
GAMES_PER_TASK = 64
MOST_WORKERS = 8


def game_seeds(seed: int, purpose: str, count: int) -> list[int]:
    """Seeds for one purpose, apart from every other's. Asking for more keeps the first ones."""
    return np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]).generate_state(count).tolist()


def _choose(players: list[Surrogate | None], features: np.ndarray, ram: np.ndarray, own: np.ndarray) -> np.ndarray:
    for player in {id(player): player for player in players if player}.values():
        rows = [row for row, other in enumerate(players) if other is player]
        inputs = variables.read(player.labels.rom, ram[rows]) if player.labels.rom else features[rows]
        own[rows] = player.predict(inputs)
    return own


def _rollout(steps: list[tuple], seed: int) -> Rollouts:
    features, outputs, executed, rewards, lives, ram, fingerprints = (np.array(c) for c in zip(*steps, strict=True))
    return Rollouts(
        features=features,
        outputs=outputs,
        executed=executed if executed.ndim > 1 else executed.astype(np.int16),
        rewards=rewards.astype(np.float32),
        lives=lives.astype(np.int16),
        ram=ram,
        fingerprints=fingerprints.astype(np.uint32),
        lengths=np.array([len(steps)]),
        seeds=np.array([seed]),
    )


def _play_task(agent: Agent, protocol: PlayProtocol, matches: Sequence[Match]) -> list[Rollouts]:
    spec = agent.card.env
    waiting = deque(range(len(matches)))
    running: dict[int, tuple[games.Game, list[tuple]]] = {}
    finished: dict[int, Rollouts] = {}
    with one_thread():
        while waiting or running:
            while waiting and len(running) < BATCH:
                index = waiting.popleft()
                running[index] = games.start(spec, protocol, matches[index][1]), []
            features, outputs = agent.observe(np.stack([game.observation for game, _ in running.values()]))
            ram = np.stack([game.ram for game, _ in running.values()])
            own = outputs if spec.continuous else outputs.argmax(axis=1)
            actions = _choose([matches[index][0] for index in running], features, ram, own)
            for row, (index, (game, steps)) in enumerate(list(running.items())):
                lives, fingerprint = game.lives, zlib.crc32(game.observation.tobytes())
                reward = game.step(actions[row])
                steps.append((features[row], outputs[row], actions[row], reward, lives, ram[row], fingerprint))
                if game.over:
                    finished[index] = _rollout(running.pop(index)[1], matches[index][1])
    return [finished[index] for index in range(len(matches))]


def play_matches(
    agent: Agent, matches: Sequence[Match], protocol: PlayProtocol, report: Callable[[float], None] = lambda share: None
) -> list[Rollouts]:
    """Every match played to its end, in the order given.

    A batch's size changes the last bit of the network's sums. So the split into tasks depends on the
    matches alone, and any number of workers gives the same games.
    """
    pixels = agent.card.env.pixels
    n_tasks = min(len(matches), 2 * -(-len(matches) // (2 * GAMES_PER_TASK))) if pixels else 1
    workers = min(n_tasks, effective_n_jobs(-1), MOST_WORKERS) if agent.card.origin != "callable" else 1
    tasks = (delayed(_play_task)(agent, protocol, matches[task::n_tasks]) for task in range(n_tasks))
    played: dict[int, Rollouts] = {}
    report(0)
    for task, results in enumerate(Parallel(workers, return_as="generator", max_nbytes=None)(tasks)):
        played |= zip(range(task, len(matches), n_tasks), results, strict=True)
        report((task + 1) / n_tasks)
    return [played[index] for index in range(len(matches))]


def play(
    agent: Agent,
    seeds: Sequence[int],
    protocol: PlayProtocol,
    player: Surrogate | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> Rollouts:
    return Rollouts.join(play_matches(agent, [(player, seed) for seed in seeds], protocol, report))


def score(
    agent: Agent, episodes: int, seed: int, protocol: PlayProtocol, report: Callable[[float], None] = lambda share: None
) -> Score:
    played = play(agent, game_seeds(seed, "evaluate", episodes), protocol, report=report)
    counts = np.bincount(played.actions, minlength=played.outputs.shape[1])
    return Score(
        returns=mean_interval(played.returns),
        episodes=episodes,
        seed=seed,
        protocol=protocol,
        action_shares=() if agent.card.env.continuous else tuple(counts / len(played)),
        live_features=played.live_features,
        states=len(played),
        distinct_states=played.distinct_states,
    )
