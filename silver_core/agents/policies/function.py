"""A Python function from one observation to an action's index, or to one score for each action."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from silver_core.agents.policies.base import Policy, Response, one_hot
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.schema.cards import AgentCard, EnvSpec

Function = Callable[[Any], Any]


@dataclass(frozen=True)
class FunctionPolicy(Policy):
    KIND = "function"
    FILE = "function.json"

    function: Function
    env: EnvSpec
    encoder: Function | None = None
    """From an observation to the features that surrogates read. Without one, they read the observation."""

    def _outputs(self, observation: np.ndarray) -> np.ndarray:
        answer = np.asarray(self.function(observation))
        count = len(self.env.action_names)
        if answer.shape == (count,):
            return answer.astype(np.float32)
        if answer.size == 1 and answer.item() in range(count):
            return one_hot(np.array(int(answer.item())), count)
        raise SilverError(f"The policy returned {answer!r}. Return an action from 0 to {count - 1}, or {count} scores.")

    def respond(self, states: States) -> Response:
        rows = states.observations
        features = np.array([self.encoder(row) for row in rows], np.float32) if self.encoder else rows
        return Response(features, np.array([self._outputs(row) for row in rows]))

    def from_features(self, features: np.ndarray) -> np.ndarray:
        if self.encoder:
            return super().from_features(features)
        return np.array([self._outputs(row) for row in features.astype(np.float32)])

    def to_bytes(self) -> bytes:
        return b"{}"

    @classmethod
    def from_bytes(cls, content: bytes, card: AgentCard) -> Self:
        raise SilverError("This run came from a Python callable, which is not stored, so it cannot play again.")
