"""What every policy is: a way from a batch of states to features and outputs, which can be kept as one file."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np

from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.schema.cards import AgentCard, EnvSpec


class Response(NamedTuple):
    features: np.ndarray
    """(m, features) float32: what the policy decides from, named by the card's `feature_names`."""
    outputs: np.ndarray
    """(m, actions) float32: a finite score for each action, the highest being taken; or continuous controls."""


class Policy(ABC):
    """A policy has no memory: a row's response depends on that row alone."""

    KIND: ClassVar[str]
    """Its name on an agent's card."""
    FILE: ClassVar[str]
    """The name of its file in an agent's folder."""
    IN_WORKERS: ClassVar[bool] = True
    """Whether it can be pickled and sent to other processes to play."""
    READS_OBSERVATION_ALONE: ClassVar[bool] = False
    """Whether one observation is sure to get one response, whatever the game's memory holds."""

    @abstractmethod
    def respond(self, states: States) -> Response:
        """The states hold observations (on Atari, frames and also memory), and no features."""

    def from_features(self, features: np.ndarray) -> np.ndarray:
        """The outputs for features that need not come from any real state, where the features decide them."""
        raise SilverError("Interventional values need a policy that reads the features. Use on-manifold values.")

    def as_seen(self, features: np.ndarray) -> np.ndarray:
        """The features in the units that the policy itself reads, if it normalises them first."""
        return features

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The content of `FILE`. The card's digest is taken from it."""

    @classmethod
    @abstractmethod
    def from_bytes(cls, content: bytes, card: AgentCard) -> Self:
        """The policy that `to_bytes` stored. Raises ValueError if the content is damaged, and runs nothing in it."""


def one_hot(actions: np.ndarray, count: int) -> np.ndarray:
    """The outputs of a policy that only chooses: 1 for its action, and 0 for the others."""
    return np.eye(count, dtype=np.float32)[actions]


def outputs_for(acts: np.ndarray, env: EnvSpec) -> np.ndarray:
    """The outputs of a surrogate that plays as a policy."""
    return env.carried_out(acts) if env.continuous else one_hot(acts, len(env.choices))
