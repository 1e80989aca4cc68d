"""A network that was trained here or rebuilt from someone else's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from silver_core.agents import tally
from silver_core.agents.networks import Network, Normalise
from silver_core.agents.policies.answers import UNLIKELY, masked
from silver_core.agents.policies.base import Policy, PolicyState, PolicyStep, Response
from silver_core.concepts import States
from silver_core.schema.cards import AgentCard, EnvSpec

WEIGHTS_VERSION = 1
HALVED_ABOVE = 10_000
"""A trained encoder's tensors with more values than this are stored as float16. Its small last layers stay float32."""


def _copied(tensor: torch.Tensor) -> np.ndarray:
    """Episodes keep these arrays. A kept tensor fragments the heap, which then grows by several kB a step."""
    return tensor.numpy().copy()


@dataclass(frozen=True)
class NetworkPolicy(Policy):
    KIND = "network"
    FILE = "weights.safetensors"
    READS_OBSERVATION_ALONE = True

    network: Network
    env: EnvSpec
    exact: bool = False
    """Whether no tensor is rounded when it is stored, so that an imported agent acts as its original does."""

    def respond(self, states: States) -> Response:
        tally.count(answered=len(states.observations))
        with torch.inference_mode():
            features, outputs = self.network(torch.from_numpy(states.observations))
        return Response(_copied(features), self._allowed(outputs, states.observations))

    @property
    def recurrent(self) -> bool:
        return bool(len(self.network.memory))

    @property
    def samples_controls(self) -> bool:
        return bool(len(self.network.spread))

    def initial_state(self) -> PolicyState:
        return np.zeros(self.network.state_width, np.float32) if self.recurrent else None

    def step(self, states: States, policy_states: Sequence[PolicyState], noise: np.ndarray | None = None) -> PolicyStep:
        if not self.recurrent and noise is None:
            return super().step(states, policy_states)
        rows, network, sampled = states.observations, self.network, None
        tally.count(answered=len(rows))
        state = torch.from_numpy(np.array(policy_states)) if self.recurrent else torch.zeros(len(rows), 0)
        with torch.inference_mode():
            encoded, state = network.encode(torch.from_numpy(rows), state)
            outputs = network.head(encoded)
            response = Response(_copied(network.bottleneck(encoded)), self._allowed(outputs, rows))
            if noise is not None:
                sampled = self._allowed(outputs + network.deviations(encoded) * torch.from_numpy(noise).float(), rows)
        return PolicyStep(response, list(state.numpy()) if self.recurrent else policy_states, sampled)

    def from_features(self, features: np.ndarray) -> np.ndarray:
        if self.env.setup.masks and (self.recurrent or len(self.network.encoder)):  # its features hold no masks
            return super().from_features(features)
        head = self.network.bottleneck_head if len(self.network.bottleneck) else self.network.head
        with torch.inference_mode():
            return self._allowed(head(torch.as_tensor(features, dtype=torch.float32)), features)

    def as_seen(self, features: np.ndarray) -> np.ndarray:
        first = self.network.head[0]
        return first(torch.from_numpy(features)).numpy() if isinstance(first, Normalise) else features

    def _allowed(self, outputs: torch.Tensor, observations: np.ndarray) -> np.ndarray:
        if self.env.action_bounds is None:
            return masked(_copied(outputs), observations, self.env, UNLIKELY)
        low, high = np.array(self.env.action_bounds, np.float32)
        if len(self.network.squash):
            return low + (self.network.squash(outputs).numpy() + 1) / 2 * (high - low)
        return outputs.numpy().clip(low, high)

    def to_bytes(self) -> bytes:
        tensors = {}
        for name, tensor in self.network.tensors().items():
            halved = not self.exact and name.startswith("encoder.") and tensor.numel() > HALVED_ABOVE
            tensors[name] = tensor.half() if halved else tensor.clone()
        return save(tensors, metadata={"format_version": str(WEIGHTS_VERSION)})

    @classmethod
    def from_bytes(cls, content: bytes, card: AgentCard) -> Self:
        try:
            tensors = load(content)
            exact = all(tensor.dtype != torch.float16 for tensor in tensors.values())
            return cls(Network.build(card.architecture, tensors), card.env, exact)
        except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise ValueError("its tensors cannot be read") from error
