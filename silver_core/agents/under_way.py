"""A request while it is played: its episode, its steps so far, and the agent's answers in them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from silver_core.agents.agent import Decision
from silver_core.agents.episodes import Episode
from silver_core.agents.policies.base import PolicyState
from silver_core.agents.requests import EpisodeRequest
from silver_core.agents.sampling import Draw
from silver_core.concepts import States
from silver_core.schema.arrays import UNLABELLED, Ending, Rollouts, no_objects
from silver_core.schema.cards import AgentCard

MOST_FORKS = 16
"""Kept along an episode that is to branch. When there are more, every other one is dropped."""
_STREAM = 0x1ABE1
"""Keeps the draws of labelled steps apart from the environment's, which has the same seed."""


class Shown(NamedTuple):
    """One state as the agent is shown it."""

    ram: np.ndarray
    previous_ram: np.ndarray
    observation: np.ndarray
    objects: np.ndarray


def states_of(shown: list[Shown]) -> States:
    ram, previous_ram, observations, objects = map(np.array, zip(*shown, strict=True))
    return States(ram, previous_ram, observations, objects=objects)


def without_pictures(shown: list[Shown]) -> States:
    """All that concepts are read from where the observation is a picture, which is slow to copy."""
    ram, previous_ram, _, objects = zip(*shown, strict=True)
    return States(np.array(ram), np.array(previous_ram), objects=np.array(objects))


class Label(NamedTuple):
    """The agent's answer in one state."""

    features: np.ndarray
    outputs: np.ndarray
    choice: int

    @classmethod
    def of(cls, decision: Decision, row: int) -> "Label":
        return cls(decision.features[row], decision.outputs[row], decision.choices[row])


class _Step(NamedTuple):
    executed: np.ndarray
    reward: float
    lives: int
    ram: np.ndarray
    fingerprint: int
    objects: np.ndarray


@dataclass(eq=False)
class UnderWay:
    number: int
    request: EpisodeRequest
    episode: Episode
    policy_state: PolicyState
    shown_ram: np.ndarray | None
    alone: bool
    """Whether its player moves without waiting for the agent's answer."""
    steps: list[_Step] = field(default_factory=list)
    labels: dict[int, Label] = field(default_factory=dict)
    """By the index into `steps`."""
    observations: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._sight = self.request.alteration(self.episode, self.request.seed)
        self._steer = self.request.override(self.episode, self.request.seed) if self.request.override else None
        self._forks: list[Episode] = []
        self._fork_every = 1

    @property
    def over(self) -> bool:
        return self.episode.over or len(self.steps) == self.request.most_steps

    @property
    def draw(self) -> Draw:
        return Draw(self.request.seed, self.episode.steps)

    @cached_property
    def _sampler(self) -> np.random.Generator:
        return np.random.default_rng([self.request.seed, _STREAM])

    def is_sampled(self) -> bool:
        """Whether the coming step is among those to be labelled. Ask once a step."""
        return self._sampler.random() < self.request.labelling.share

    def look(self) -> Shown:
        observation, ram, objects = self._sight()
        previous_ram = ram if self.shown_ram is None else self.shown_ram
        self.shown_ram = ram
        return Shown(ram, previous_ram, observation, objects)

    def _keep_a_fork(self) -> None:
        if len(self.steps) % self._fork_every == 0:
            self._forks.append(self.episode.fork())
        if len(self._forks) > MOST_FORKS:
            self._forks, self._fork_every = self._forks[::2], 2 * self._fork_every

    def step(self, action: np.ndarray) -> None:
        episode = self.episode
        if self.request.branching:
            self._keep_a_fork()
        before = episode.lives, episode.ram, episode.fingerprint, episode.objects
        if self._steer:
            action = np.asarray(self._steer(episode.steps, action), action.dtype)
        self.steps.append(_Step(action, episode.step(action), *before))

    def follow(self, opening: Rollouts) -> None:
        """Take the stored steps with their stored answers, for as long as the episode shows what it showed."""
        for row in range(len(self.steps), len(opening)):
            if self.over or self.episode.fingerprint != opening.fingerprints[row]:
                return
            self.look()
            self.labels[row] = Label(opening.features[row], opening.outputs[row], opening.actions[row])
            self.step(opening.executed[row])

    def branch(self, played: Rollouts) -> "UnderWay | None":
        """The second episode of a request that branches, from the last fork before it leaves this finished one."""
        if not self.request.branching:
            return None
        step, override = self.request.branching(played)
        fork = self._forks[step // self._fork_every]
        request, shared = self.request._replace(override=override, branching=None), self.steps[: fork.steps]
        labels = {index: self.labels[index] for index in range(fork.steps)}
        branch = UnderWay(self.number, request, fork, None, shared[-1].ram if shared else None, False, shared, labels)
        branch.follow(played.opening(0, step))
        return branch

    @property
    def _ending(self) -> Ending:
        if not self.episode.over:
            return Ending.CUT
        return Ending.TERMINATED if self.episode.terminated else Ending.TRUNCATED

    def rollout(self, card: AgentCard) -> Rollouts:
        widths = len(card.feature_names), len(card.env.action_names)
        blank = Label(np.full(widths[0], np.nan, np.float32), np.full(widths[1], np.nan, np.float32), UNLABELLED)
        labels = [self.labels.get(index, blank) for index in range(len(self.steps))]
        features, outputs, choices = map(np.array, zip(*labels, strict=True))
        executed, rewards, lives, ram, fingerprints, objects = map(np.array, zip(*self.steps, strict=True))
        return Rollouts(
            features=features,
            outputs=outputs,
            actions=choices,
            executed=executed if executed.ndim > 1 else executed.astype(np.int16),
            rewards=rewards.astype(np.float32),
            lives=lives.astype(np.int16),
            ram=ram,
            fingerprints=fingerprints.astype(np.uint32),
            lengths=np.array([len(self.steps)]),
            seeds=np.array([self.request.seed]),
            endings=np.array([self._ending], np.int8),
            observations=np.array(self.observations, np.float32, ndmin=2)[: len(self.observations)],
            objects=objects if objects.size else no_objects(),
        )
