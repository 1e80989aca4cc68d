"""Where on the screen a policy is most easily disturbed (Greydanus, Koul, Dodge and Fern, 2018)."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import cv2
import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.agents.environments.taps import PictureTap, Reading, Retouch, untouched
from silver_core.agents.forks import Fork, with_policy_state
from silver_core.agents.networks import one_thread
from silver_core.agents.pictures import SALIENCY_RADIUS, SALIENCY_STRIDE, WIDEST, fitted, saliency
from silver_core.agents.policies.base import PolicyState, Response
from silver_core.agents.rewinds import Rewind, rewinds
from silver_core.concepts import States
from silver_core.schema.arrays import Rollouts
from silver_core.schema.settings import PlayProtocol

SPOTS = 84 // SALIENCY_STRIDE
"""Along each side of the screen."""

Measure = Callable[[Response], np.ndarray]


def _responses(agent: Agent, moment: Fork, observations: np.ndarray, policy_states: list[PolicyState]) -> Response:
    ram, previous_ram = (np.tile(each, (len(observations), 1)) for each in (moment.episode.ram, moment.previous_ram))
    return agent.policy.step(States(ram, previous_ram, observations), policy_states).response


def _on_frames(agent: Agent, moment: Fork, measure: Measure) -> np.ndarray:
    state = agent.policy.snapshot(moment.policy_state)

    def measured(frames: np.ndarray) -> np.ndarray:
        return measure(_responses(agent, moment, frames, [state.restore() for _ in frames]))

    return saliency(measured, moment.episode.observation)


def _blurred_at(spot: tuple[int, int], changes: dict[int, np.ndarray], reading: Reading) -> np.ndarray:
    """The same blur as on an 84×84 frame, scaled to the screen. `changes` keeps each screen's whole blur."""
    screen = reading.content
    if reading.of_memory:
        return screen
    scales = np.array(screen.shape[:2]) / 84
    if id(screen) not in changes:
        blurred = cv2.GaussianBlur(screen, (0, 0), sigmaX=3 * scales[1], sigmaY=3 * scales[0])
        changes[id(screen)] = blurred.astype(np.float32) - screen
    window, falloffs = [], []
    for index, scale, length in zip(spot, scales, screen.shape, strict=False):
        centre, radius = (index + 0.5) * SALIENCY_STRIDE * scale, SALIENCY_RADIUS * scale
        near = slice(max(int(centre - 3.5 * radius), 0), min(int(centre + 3.5 * radius) + 1, length))
        window.append(near)
        falloffs.append(np.exp(-((np.arange(near.start, near.stop) + 0.5 - centre) ** 2) / (2 * radius**2)))
    weight = np.outer(*falloffs).astype(np.float32)
    result = screen.copy()
    change = changes[id(screen)][*window] * (weight[..., None] if screen.ndim == 3 else weight)
    result[*window] = (screen[*window] + change).round()
    return result


def _beneath_wrappers(agent: Agent, moment: Fork, rewind: Rewind, measure: Measure) -> np.ndarray:
    changes: dict[int, np.ndarray] = {}
    spots: list[Retouch] = [partial(_blurred_at, spot, changes) for spot in np.ndindex(SPOTS, SPOTS)]
    observations, policy_states = zip(rewind.seen(untouched), *map(rewind.seen, spots), strict=True)
    plain, *moved = measure(_responses(agent, moment, np.array(observations), list(policy_states)))
    return np.abs(np.array(moved) - plain).reshape(SPOTS, SPOTS, -1).transpose(2, 0, 1)


def _on_nothing(agent: Agent, moment: Fork, measure: Measure) -> np.ndarray:
    """An episode's first screen is read inside `reset`, where it cannot be altered."""
    state = agent.policy.copy_state(moment.policy_state)
    (plain,) = measure(_responses(agent, moment, moment.episode.observation[None], [state]))
    return np.zeros((len(plain), SPOTS, SPOTS))


def _raw_picture(moment: Fork) -> np.ndarray | None:
    """Beyond Atari, what is drawn for people may be another view than the policy's."""
    episode = moment.episode
    if not (isinstance(episode, episodes.GymEpisode) and isinstance(episode.tap, PictureTap)):
        return episode.picture()
    screen = np.atleast_3d(episode.tap.screen)
    scale = max(WIDEST // screen.shape[1], 1)
    return np.broadcast_to(screen, (*screen.shape[:2], 3)).repeat(scale, 0).repeat(scale, 1)


def _moments(
    agent: Agent, protocol: PlayProtocol, played: Rollouts, number: int, steps: set[int]
) -> Iterator[tuple[Fork, Rewind | None]]:
    if not agent.card.env.standard_atari:
        yield from rewinds(agent, protocol, played, number, steps, steps=1)
        return
    replayed = episodes.replay(agent.card.env, protocol, episodes.Recording.of(played, number))
    for step, moment in zip(range(max(steps) + 1), with_policy_state(agent, replayed), strict=False):
        if step in steps:
            yield moment, None


def saliency_maps(
    agent: Agent, protocol: PlayProtocol, played: Rollouts, rows: Iterable[int], measure: Measure
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Blur one spot of the screen at a time, at moments of stored episodes, with the policy's memory as it was.

    Under a policy's own wrappers, the raw screens of the latest step are blurred. In a standard stack, all four are.

    Args:
        agent: One that `sees_the_screen`.
        protocol: The one that the episodes were played under.
        played: The stored episodes.
        rows: The moments.
        measure: From responses to (responses, numbers), whose movement is mapped.

    Yields:
        A row, its picture, and (numbers, rows, columns): how far each number moves for each spot.
    """
    wanted = {int(row) for row in rows}
    for number in sorted({played.episode_of_row[row] for row in wanted}):
        first = int(played.offsets[number])
        steps = {row - first for row in wanted if played.episode_of_row[row] == number}
        for moment, rewind in _moments(agent, protocol, played, number, steps):
            with one_thread():
                if agent.card.env.standard_atari:
                    heat = _on_frames(agent, moment, measure)
                elif rewind:
                    heat = _beneath_wrappers(agent, moment, rewind, measure)
                else:
                    heat = _on_nothing(agent, moment, measure)
            if (picture := _raw_picture(moment)) is not None:
                yield first + moment.episode.steps, fitted(picture), heat
