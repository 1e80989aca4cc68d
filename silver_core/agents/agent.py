"""An agent: a card, and a way from observations to features and action scores."""

import hashlib
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from silver_core.agents.networks import Network
from silver_core.errors import SilverError
from silver_core.files.documents import now, versions
from silver_core.files.versions import damaged
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import AgentCard, EnvSpec

WEIGHTS_VERSION = 1
HALVED_ABOVE = 10_000
"""An encoder's tensors with more values than this are stored as float16. Its small last layers stay float32."""


@dataclass(frozen=True)
class Agent:
    card: AgentCard
    network: Network

    def __repr__(self) -> str:
        return f"<Agent {self.card.name}: {self.card.algo} on {self.card.env.id}>"

    def observe(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features and outputs for a batch of observations. Continuous outputs are the actions themselves."""
        with torch.inference_mode():
            features, outputs = (tensor.numpy() for tensor in self.network(torch.from_numpy(observations)))
        if bounds := self.card.env.action_bounds:
            low, high = np.array(bounds, np.float32)
            squashed = low + (np.tanh(outputs) + 1) / 2 * (high - low)
            outputs = squashed if self.card.algo == "sac" else outputs.clip(low, high)
        return features, outputs

    def head(self, features: np.ndarray) -> np.ndarray:
        """Outputs for features that need not come from any real observation."""
        head = self.network.bottleneck_head if len(self.network.bottleneck) else self.network.head
        with torch.inference_mode():
            return head(torch.as_tensor(features, dtype=torch.float32)).numpy()

    def weights(self) -> bytes:
        tensors = {
            name: tensor.half() if name.startswith("encoder.") and tensor.numel() > HALVED_ABOVE else tensor.clone()
            for name, tensor in self.network.tensors().items()
        }
        return save(tensors, metadata={"format_version": str(WEIGHTS_VERSION)})

    def as_stored(self) -> "Agent":
        """The agent at the precision in which it is stored, which is the one to evaluate."""
        weights = self.weights()
        card = self.card.changed(digest=_digest(weights), architecture=self.network.architecture())
        return Agent(card, Network.build(card.architecture, load(weights)))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "weights.safetensors").write_bytes(self.weights())
        self.card.save(folder / "card.json")

    @classmethod
    def load(cls, folder: Path, snapshot: int | None = None) -> "Agent":
        card = AgentCard.load(folder / "card.json")
        if card.origin == "callable":
            raise SilverError("This run came from a Python callable, which is not stored, so it cannot play again.")
        path = folder / "weights.safetensors" if snapshot is None else snapshot_path(folder, snapshot)
        try:
            weights = path.read_bytes()
            if snapshot is None and _digest(weights) != card.digest:
                raise damaged(path, "it does not match the agent's card")
            return cls(card, Network.build(card.architecture, load(weights)))
        except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise damaged(path, "its tensors cannot be read") from error

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> "Agent":
        return cls(AgentCard.named(workspace, name), cls.load(workspace.find("agent", name)).network)


def snapshot_path(folder: Path, steps: int) -> Path:
    return folder / "snapshots" / f"{steps}.safetensors"


def _digest(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()[:16]


def new_agent(name: str, spec: EnvSpec, network: Network, n_features: int = 0, **facts: Any) -> Agent:
    if spec.pixels and not n_features:
        n_features = network(torch.zeros(1, 4, 84, 84))[0].shape[1]
    card = AgentCard(
        name=name,
        env=spec,
        feature_names=tuple(f"Feature {i + 1}" for i in range(n_features)) or spec.observation_names,
        architecture=network.architecture(),
        created=now(),
        versions=versions("torch", "stable-baselines3", "gymnasium", "ale-py"),
        **facts,
    )
    return Agent(card, network)


@dataclass(frozen=True, repr=False)
class CallableAgent(Agent):
    """A Python function from one observation to an action's index, or to one score for each action."""

    policy: Callable[[np.ndarray], Any]
    encoder: Callable[[np.ndarray], Any] | None

    @classmethod
    def wrap(
        cls, policy: Callable[[np.ndarray], Any], spec: EnvSpec, encoder: Callable[[np.ndarray], Any] | None
    ) -> "CallableAgent":
        if spec.pixels and encoder is None:
            raise SilverError(f"{spec.title} has pixels. Give features=, a function from 4×84×84 frames to a vector.")
        blank = np.zeros((4, 84, 84), np.uint8) if spec.pixels else np.zeros(len(spec.observation_names), np.float32)
        n_features = len(encoder(blank)) if encoder else 0
        # Nothing identifies what a function computes, so its stages are never reused.
        facts: dict[str, Any] = {"algo": "callable", "origin": "callable", "steps": 0, "digest": uuid.uuid4().hex[:16]}
        return cls(new_agent("callable", spec, Network(), n_features, **facts).card, Network(), policy, encoder)

    def _scores(self, observation: np.ndarray) -> np.ndarray:
        answer, count = np.asarray(self.policy(observation)), len(self.card.env.action_names)
        if answer.shape == (count,):
            return answer.astype(np.float32)
        if answer.size == 1 and answer.item() in range(count):
            return np.eye(count, dtype=np.float32)[int(answer.item())]
        raise SilverError(f"The policy returned {answer!r}. Return an action from 0 to {count - 1}, or {count} scores.")

    def observe(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = np.array([self.encoder(row) for row in observations], np.float32) if self.encoder else observations
        return features, np.array([self._scores(row) for row in observations])

    def head(self, features: np.ndarray) -> np.ndarray:
        if self.encoder:
            raise SilverError("Interventional values need a policy that reads the features. Use on-manifold values.")
        return self.observe(features.astype(np.float32))[1]

    def save(self, folder: Path) -> None:
        self.card.save(folder / "card.json")
