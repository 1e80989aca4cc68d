"""Behaviour cloning: a new ReLU network fitted to an expert's actions."""

import copy
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from silver_core.agents.agent import Agent, snapshot_path
from silver_core.agents.networks import Network, Normalise
from silver_core.agents.play import episode_seeds, play
from silver_core.agents.policies.network import NetworkPolicy
from silver_core.agents.training.learning import save_network
from silver_core.schema.cards import TrainingStatus
from silver_core.schema.progress import Progress
from silver_core.schema.settings import PlayProtocol, TrainSettings

EXPERT_EPISODES = 20
BATCH = 64
CURVE_POINTS = 10


def clone(settings: TrainSettings, expert: Agent, folder: Path, progress: Progress) -> tuple[Network, TrainingStatus]:
    """`settings.steps` counts the examples shown, drawn with replacement from the expert's episodes."""
    shown = play(expert, episode_seeds(settings.seed, "demonstrate", EXPERT_EPISODES), PlayProtocol())
    states, continuous = torch.from_numpy(shown.features), expert.card.env.continuous
    targets = torch.from_numpy(shown.outputs if continuous else shown.actions)
    loss = nn.MSELoss() if continuous else nn.CrossEntropyLoss()
    torch.manual_seed(settings.seed)
    widths = (states.shape[1], *(settings.hidden or (64, 64)))
    student = nn.Sequential(
        Normalise(states.mean(dim=0), states.std(dim=0) + 1e-8, 10.0),
        *(layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU())),
        nn.Linear(widths[-1], shown.outputs.shape[1]),
    )
    optimiser = torch.optim.Adam(student.parameters(), 1e-3)
    status, updates = TrainingStatus(settings=settings), -(-settings.steps // BATCH)
    snapshots = {updates * mark // settings.snapshots for mark in range(settings.snapshots)}
    curve_points = {updates * mark // CURVE_POINTS for mark in range(CURVE_POINTS + 1)}
    for update in range(updates + 1):
        if update in snapshots:
            save_network(Network(head=copy.deepcopy(student)), snapshot_path(folder, update * BATCH))
        if update in curve_points:
            network = Network(head=copy.deepcopy(student))
            student_agent = Agent(expert.card, NetworkPolicy(network, expert.card.env))
            episodes = play(student_agent, episode_seeds(settings.seed, "validate", 3), PlayProtocol())
            status = status.changed(
                steps=update * BATCH, curve=(*status.curve, (update * BATCH, episodes.returns.mean()))
            )
            status.save(folder / "status.json")
            progress("Training", update / updates)
        rows = torch.randint(len(states), (BATCH,))
        optimiser.zero_grad()
        loss(student(states[rows]), targets[rows]).backward()
        optimiser.step()
    return network, status
