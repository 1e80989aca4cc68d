"""Starting episodes, and playing stored ones again."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from silver_core.agents import environments
from silver_core.agents.environments.faults import EnvironmentFault, ReplayError
from silver_core.agents.episodes.atari import AtariEpisode
from silver_core.agents.episodes.base import Episode
from silver_core.agents.episodes.gym import GymEpisode
from silver_core.agents.episodes.recordings import Recording
from silver_core.agents.episodes.wrapped_atari import WrappedAtariEpisode
from silver_core.concepts import States
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol


class _Undrawn(Episode):
    seed = 0
    observation = np.zeros(0, np.float32)
    over = True
    steps_per_second = 1.0

    def step(self, action: np.ndarray) -> float:
        return 0.0

    def picture(self) -> None:
        return None

    def fork(self, seed: int | None = None) -> Episode:
        return self


def _kind(spec: EnvSpec) -> type[GymEpisode]:
    return WrappedAtariEpisode if spec.atari else GymEpisode


def start(
    spec: EnvSpec, protocol: PlayProtocol, seed: int, pictures: bool = False, after: Episode | None = None
) -> Episode:
    """Start an episode.

    Args:
        spec: Its environment.
        protocol: How an Atari game with the standard preprocessing is played.
        seed: Decides all its chance.
        pictures: Whether it is to be drawn. One that could not be the stored episode of this seed draws none.
        after: The episode just finished, which this one follows where episodes are not independent.
    """
    if pictures and not environments.can_replay(spec):
        return _Undrawn()
    if spec.standard_atari:
        return AtariEpisode(spec, protocol, int(seed), pictures)
    follows = isinstance(after, GymEpisode) and not spec.independent
    return _kind(spec)(spec, int(seed), pictures, after if follows else ())  # type: ignore[arg-type]


def sample_states(spec: EnvSpec, count: int = 24) -> States:
    """States of seeded random play: the same ones each time, if the environment is repeatable."""
    rng = np.random.default_rng(0)
    episode = start(spec, PlayProtocol(), 0)
    observations, memories, objects = [episode.observation], [episode.ram], [episode.objects]
    while len(observations) < count:
        try:
            episode.step(environments.random_action(spec, rng))
        except EnvironmentFault:  # it may refuse what its own agent would never do
            episode.over = True
        if episode.over:
            episode.close()
            episode = start(spec, PlayProtocol(), len(observations))
        observations.append(episode.observation)
        memories.append(episode.ram)
        objects.append(episode.objects)
    earlier = [memories[0], *memories[:-1]]
    return States(np.array(memories), np.array(earlier), np.array(observations), objects=np.array(objects))


def replay(
    spec: EnvSpec, protocol: PlayProtocol, recording: Recording, pictures: bool = True, with_last: bool = False
) -> Iterator[Episode]:
    """Play a stored episode again, checking each step against the recording.

    Args:
        spec: Its environment.
        protocol: The one that it was played under.
        recording: Its seed and actions, and whatever is known of how it went.
        pictures: Whether it is to be drawn.
        with_last: Also yield it once the last action has been taken.

    Yields:
        One episode, as it stands before each of the actions. Fork it to keep a state.

    Raises:
        ReplayError: In place of the first state that is not as it was recorded.
    """
    environments.check_replayable(spec)
    if spec.independent:
        episode = start(spec, protocol, recording.seed, pictures)
    else:
        episode = _kind(spec)(spec, recording.seed, pictures, recording.earlier())
    total = 0.0
    for step, action in enumerate(recording.actions):
        if what := recording.state_differs(episode):
            raise ReplayError.differing(spec, recording.seed, step, what)
        if episode.over:
            break
        yield episode
        reward = episode.last_reward = episode.step(action)
        total += float(np.float32(reward))
        if what := recording.outcome_differs(episode, reward, total):
            raise ReplayError.differing(spec, recording.seed, step, what)
    if with_last:
        yield episode


def faithful_replay(
    spec: EnvSpec, protocol: PlayProtocol, recording: Recording, with_last: bool = False
) -> Iterator[Episode]:
    """As `replay`, for pictures: it ends quietly before the first state that is not as it was recorded."""
    with suppress(ReplayError):
        if spec.runs_own_code and recording.total is not None and not len(recording.fingerprints):
            # Only its length and return can tell, so it is played to its end before anything is shown.
            for _ in replay(spec, protocol, recording, pictures=False):
                pass
        yield from replay(spec, protocol, recording, with_last=with_last)


def check_replay(
    spec: EnvSpec,
    protocol: PlayProtocol,
    played: Rollouts | Evaluation,
    numbers: Iterable[int],
    most_steps: int | None = None,
) -> None:
    """Check that stored episodes still come out the same. An environment that never repeats is not checked.

    Args:
        spec: Their environment.
        protocol: The one that they were played under.
        played: The stored episodes.
        numbers: Which of them to play again.
        most_steps: Of each. By default they are played to their ends.

    Raises:
        ReplayError: If an observation, a reward or a length differs. It names which, and the step.
    """
    for number in numbers if environments.can_replay(spec) else ():
        for _ in islice(replay(spec, protocol, Recording.of(played, number), pictures=False), most_steps):
            pass
