"""What every policy is: a way from a batch of states to features and outputs, which can be kept as one file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from silver_core.agents.snapshots import Snapshot
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.schema.cards import AgentCard, EnvSpec


class Response(NamedTuple):
    features: np.ndarray
    """(m, features) float32: what the policy decides from, named by the card's `feature_names`."""
    outputs: np.ndarray
    """(m, actions) float32: a finite score for each action, the highest being taken; or continuous controls."""


PolicyState = Any
"""What a policy remembers within one episode, in a form of its own. None for a policy without memory."""


class PolicyStep(NamedTuple):
    response: Response
    policy_states: Sequence[PolicyState]
    """Each episode's state after this step."""
    sampled_controls: np.ndarray | None = None
    """(m, controls) float32, where noise was given. The response's outputs stay those without it."""


class Policy(ABC):
    """A row's response depends on that row alone, and on its episode's state.

    A policy without memory writes `respond`. One with memory also writes `recurrent`, `initial_state` and `step`.
    """

    KIND: ClassVar[str]
    """Its name on an agent's card."""
    FILE: ClassVar[str]
    """The name of its file in an agent's folder."""
    READS_OBSERVATION_ALONE: ClassVar[bool] = False
    """Whether one observation is sure to get one response, whatever the game's memory holds."""

    @abstractmethod
    def respond(self, states: States) -> Response:
        """Answer a batch of states. A recurrent policy answers each as the first of an episode.

        Args:
            states: They hold observations (on Atari, frames and also memory), and no features.

        Returns:
            The features and the outputs, with a row for each state.
        """

    @property
    def recurrent(self) -> bool:
        """Whether it has memory, so that a state must be carried from each step to the next."""
        return False

    @property
    def in_workers(self) -> bool:
        """Whether it can be pickled and sent to other processes to play."""
        return True

    @property
    def gains_from_batches(self) -> bool:
        """Whether it answers many states together faster than one by one."""
        return True

    @property
    def samples_controls(self) -> bool:
        """Whether `step` takes noise. Discrete actions are sampled from the outputs, and need nothing of a policy."""
        return False

    def initial_state(self) -> PolicyState:
        """The state in which it begins an episode."""
        return None

    def snapshot(self, state: PolicyState) -> Snapshot:
        """The state as it is now, from which any number of copies can be restored."""
        return Snapshot.of(state)

    def copy_state(self, state: PolicyState) -> PolicyState:
        """A state that later steps with the original leave as it is."""
        return self.snapshot(state).restore()

    def step(self, states: States, policy_states: Sequence[PolicyState], noise: np.ndarray | None = None) -> PolicyStep:
        """Answer one step of each of several episodes.

        Args:
            states: A row for each episode, as `respond` takes them.
            policy_states: Each episode's state. They may be changed in place, so copy any that is needed again.
            noise: (m, controls) standard normal numbers, for a policy that `samples_controls`.
        """
        return PolicyStep(self.respond(states), policy_states)

    def from_features(self, features: np.ndarray) -> np.ndarray:
        """Answer features that need not come from any real state, as interventional Shapley values require.

        Args:
            features: A row for each state.

        Returns:
            The outputs, with a row for each.

        Raises:
            SilverError: If the features alone do not decide the outputs.
        """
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
        """Read what `to_bytes` stored, without running anything in it.

        Args:
            content: That of `FILE`.
            card: The agent's card.

        Returns:
            The policy.

        Raises:
            ValueError: If the content is damaged.
        """


def one_hot(actions: np.ndarray, count: int) -> np.ndarray:
    """The outputs of a policy that only chooses: 1 for its action, and 0 for the others."""
    return np.eye(count, dtype=np.float32)[actions]


def outputs_for(acts: np.ndarray, env: EnvSpec) -> np.ndarray:
    """The outputs of a surrogate that plays as a policy."""
    return env.carried_out(acts) if env.continuous else one_hot(acts, len(env.choices))
