"""An agent: a policy of any kind, and the card that describes it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from silver_core.agents import episodes, policies
from silver_core.agents.networks import Network
from silver_core.agents.policies import Policy, Response
from silver_core.agents.policies.base import PolicyState
from silver_core.agents.policies.network import NetworkPolicy
from silver_core.agents.sampling import Draw, sampled_actions, standard_noise
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.files.documents import now, versions
from silver_core.files.versions import damaged, unrecognised
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import AgentCard, EnvSpec


class Decision(NamedTuple):
    """What an agent makes of one step of several episodes, one row each."""

    features: np.ndarray
    outputs: np.ndarray
    actions: np.ndarray
    """What it does: an action's index, or the controls."""
    choices: np.ndarray
    """The same, as an index into `EnvSpec.choices`. Sampled controls count as the controls without their noise."""
    policy_states: Sequence[PolicyState]

    @classmethod
    def greedy(cls, env: EnvSpec, response: Response, policy_states: Sequence[PolicyState]) -> "Decision":
        choices = env.choice_of(response.outputs)
        return cls(*response, response.outputs if env.continuous else choices, choices, policy_states)


@dataclass(frozen=True)
class Agent:
    card: AgentCard
    policy: Policy

    def __repr__(self) -> str:
        return f"<Agent {self.card.name}: {self.card.algo} on {self.card.env.id}>"

    @property
    def network(self) -> Network:
        if not isinstance(self.policy, NetworkPolicy):
            raise SilverError(f"{self.card.name} has no layers that SILVER Lab can read. Choose another agent.")
        return self.policy.network

    def observe(self, observations: np.ndarray) -> Response:
        """Features and outputs for a batch of observations. An agent that reads memory needs `policy.respond`."""
        return self.policy.respond(States(observations=observations))

    def decide(self, states: States, policy_states: Sequence[PolicyState], draws: Sequence[Draw]) -> Decision:
        """Take one step of several episodes, sampling if the card says so.

        Args:
            states: A row for each episode.
            policy_states: Each episode's state, which may be changed in place.
            draws: Each row's seed and step.
        """
        card = self.card
        noise = standard_noise(len(card.env.action_names), draws) if card.sampling == "controls" else None
        step = self.policy.step(states, policy_states, noise)
        decision = Decision.greedy(card.env, step.response, step.policy_states)
        if step.sampled_controls is not None:
            return decision._replace(actions=step.sampled_controls)
        if card.sampling:
            actions = sampled_actions(card.probabilities(decision.outputs), draws)
            return decision._replace(actions=actions, choices=actions)
        return decision

    def with_card(self, **changes: Any) -> "Agent":
        return Agent(self.card.changed(**changes), self.policy)

    def as_stored(self) -> "Agent":
        """The agent as it will be read back, with its digest. Storing may round a network, so evaluate this one."""
        content = self.policy.to_bytes()
        card = self.card.changed(digest=_digest(content))
        return Agent(card, self.policy.from_bytes(content, card))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.card.stored:
            (folder / self.policy.FILE).write_bytes(self.policy.to_bytes())
        self.card.save(folder / "card.json")

    @classmethod
    def load(cls, folder: Path, snapshot: int | None = None) -> Self:
        """The agent in a folder; or, with `snapshot`, as it was after that many steps of training."""
        card = AgentCard.load(folder / "card.json")
        if not card.stored:
            raise SilverError("This run came from a Python callable, which is not stored, so it cannot play again.")
        kinds = {kind.KIND: kind for kind in policies.KINDS}
        if card.policy not in kinds:
            raise unrecognised(folder / "card.json", f"a policy of the kind “{card.policy[:60]}”")
        kind = kinds[card.policy]
        path = folder / kind.FILE if snapshot is None else snapshot_path(folder, snapshot)
        try:
            content = path.read_bytes()
            if snapshot is None and _digest(content) != card.digest:
                raise ValueError("it does not match the agent's card")
            return cls(card, kind.from_bytes(content, card))
        except FileNotFoundError:
            raise damaged(path, "it is missing") from None
        except ValueError as error:
            raise damaged(path, str(error).splitlines()[0]) from error

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> "Agent":
        return cls.load(workspace.find("agent", name)).with_card(name=name)


def snapshot_path(folder: Path, steps: int) -> Path:
    return folder / "snapshots" / f"{steps}.safetensors"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def new_agent(name: str, spec: EnvSpec, policy: Policy, feature_names: Sequence[str], **facts: Any) -> Agent:
    """An agent of any kind. `facts` are its card's other fields: `algo`, `origin`, `outputs` and `reads` at least."""
    card = AgentCard(
        name=name,
        env=spec,
        policy=policy.KIND,
        recurrent=policy.recurrent,
        feature_names=tuple(feature_names),
        created=now(),
        versions=versions("torch", "stable-baselines3", "gymnasium", "ale-py"),
        **facts,
    )
    return Agent(card, policy)


def observing_agent(name: str, spec: EnvSpec, policy: Policy, own_features: bool = False, **facts: Any) -> Agent:
    """An agent that reads the observation. Its features are the observation's numbers, or else its own."""
    names = spec.observation_names
    if own_features or spec.pixels:
        features = policy.respond(episodes.sample_states(spec, 1)).features
        names = tuple(f"Feature {index + 1}" for index in range(features.shape[1]))
    from_memory = spec.preprocessing is not None and spec.preprocessing.source == "memory"
    reads = "memory" if from_memory else "pixels" if spec.pixels else "numbers"
    return new_agent(name, spec, policy, names, reads=reads, **facts)


def network_agent(name: str, spec: EnvSpec, network: Network, **facts: Any) -> Agent:
    policy = NetworkPolicy(network, spec)
    return observing_agent(name, spec, policy, policy.recurrent, architecture=network.architecture(), **facts)
