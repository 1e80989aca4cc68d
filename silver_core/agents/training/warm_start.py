"""Starting a pixel agent from another one's encoder and head."""

from typing import Any

import numpy as np
from scipy import optimize, special
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm

from silver_core.agents.agent import Agent
from silver_core.agents.basis import matrices, unalign
from silver_core.agents.networks import linear
from silver_core.agents.play import episode_seeds, play
from silver_core.agents.policies.network import NetworkPolicy
from silver_core.schema.settings import PlayProtocol

BEST_ACTION_PROBABILITY = 0.7


def _temperature(values: np.ndarray) -> float:
    def excess(log_temperature: float) -> float:
        return special.softmax(values / np.exp(log_temperature), axis=1).max(axis=1).mean() - BEST_ACTION_PROBABILITY

    return float(np.exp(optimize.brentq(excess, -20, 20)))


def warm_start(model: BaseAlgorithm, parent: Agent, seed: int) -> None:
    """A DQN carries on as it was. An actor takes the parent's Q-values as logits, and their maximum as its critic."""
    aligned = parent.card.training is not None and parent.card.training.basis == "aligned"
    network = unalign(parent.network) if aligned else parent.network
    policy: Any = model.policy
    if isinstance(model, DQN):
        for q_network in (policy.q_net, policy.q_net_target):
            q_network.features_extractor.layers.load_state_dict(network.encoder.state_dict())
            q_network.q_net.load_state_dict(network.head.state_dict())
        return
    unaligned = Agent(parent.card, NetworkPolicy(network, parent.card.env))
    episodes = play(unaligned, episode_seeds(seed, "warm start", 8), PlayProtocol())
    weight, bias = matrices(network.head[0])
    temperature = _temperature(episodes.outputs.astype(np.float64))
    design = np.column_stack([episodes.features, np.ones(len(episodes))])
    critic = np.linalg.lstsq(design, episodes.outputs.max(axis=1), rcond=1e-3)[0]
    actor = linear((weight - weight.mean(axis=0)) / temperature, (bias - bias.mean()) / temperature)
    policy.features_extractor.layers.load_state_dict(network.encoder.state_dict())
    policy.action_net.load_state_dict(actor.state_dict())
    policy.value_net.load_state_dict(linear(critic[None, :-1], critic[-1:]).state_dict())
