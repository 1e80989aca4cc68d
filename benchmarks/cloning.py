"""Region density of PPO and of its clones, at the settings of Cohan et al. (2022):  python -m benchmarks.cloning

One PPO expert learns HalfCheetah for two million steps. Clones of its shape learn 500 of its games, with sampled
actions, for 125 epochs of plain SGD. The paper does not say whether clones normalise their inputs, so five do and five
do not. It takes about half an hour of one core.
"""

import copy
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import nn

from silver_core.agents import environments
from silver_core.agents.agent import network_agent
from silver_core.agents.basis import relu_parts
from silver_core.agents.networks import Network, Normalise
from silver_core.agents.play import play
from silver_core.agents.training.learners import make_learner, network_of
from silver_core.agents.training.recipes import recipe_for
from silver_core.regions.measures import ReluNetwork
from silver_core.schema.settings import PlayProtocol, TrainSettings

EXPERT = TrainSettings(env="HalfCheetah-v5", algo="ppo", steps=2_000_000, hidden=(32, 32))
SHOWN_STEPS, EPOCHS, BATCH, RATE = 500_000, 125, 64, 1e-3
SEEDS, STAGES, GAMES = 5, 5, 3
SPEC = environments.resolve(EXPERT.env)


def trained_expert() -> tuple[BaseAlgorithm, list[Network]]:
    """With its network before training, and after each fifth of it."""
    model = make_learner(EXPERT, SPEC, recipe_for(EXPERT, SPEC).tuned({"batch_size": BATCH}))
    stages = [network_of(model)]
    for _ in range(STAGES):
        model.learn(EXPERT.steps // STAGES, reset_num_timesteps=False)
        stages.append(network_of(model))
    return model, stages


def demonstrations(model: BaseAlgorithm) -> tuple[torch.Tensor, torch.Tensor]:
    env = model.get_vec_normalize_env()
    env.training = False
    seen, states, actions = env.reset(), [], []
    for _ in range(SHOWN_STEPS // env.num_envs):
        states.append(env.get_original_obs())
        actions.append(model.predict(seen, deterministic=False)[0])
        seen = env.step(actions[-1])[0]
    return torch.from_numpy(np.concatenate(states)).float(), torch.from_numpy(np.concatenate(actions))


def cloned(states: torch.Tensor, actions: torch.Tensor, scalings: list[Normalise]) -> Iterator[list[Network]]:
    """A clone for each scaling, before training and after each fifth. Their layers are stacked, to learn at once."""
    widths = (states.shape[1], *EXPERT.hidden, actions.shape[1])
    layers = [[nn.Linear(*sizes) for _ in scalings] for sizes in pairwise(widths)]
    weights = [torch.stack([own.weight.T for own in layer]).detach().requires_grad_() for layer in layers]
    biases = [torch.stack([own.bias[None] for own in layer]).detach().requires_grad_() for layer in layers]
    inputs = torch.stack([scaling(states) for scaling in scalings])

    def network(clone: int) -> Network:
        head: list[nn.Module] = [scalings[clone]]
        for layer, weight, bias in zip(layers, weights, biases, strict=True):
            layer[clone].load_state_dict({"weight": weight[clone].T, "bias": bias[clone, 0]})
            head += [copy.deepcopy(layer[clone]), nn.ReLU()]
        return Network(head=head[:-1])

    optimiser = torch.optim.SGD([*weights, *biases], RATE, fused=True)
    for epoch in range(EPOCHS + 1):
        if epoch % (EPOCHS // STAGES) == 0:
            yield [network(clone) for clone in range(len(scalings))]
        for rows in torch.randperm(len(states)).split(BATCH) if epoch < EPOCHS else ():
            values = torch.baddbmm(biases[0], inputs[:, rows], weights[0])
            for weight, bias in zip(weights[1:], biases[1:], strict=True):
                values = torch.baddbmm(bias, values.relu(), weight)
            optimiser.zero_grad()
            ((values - actions[rows]) ** 2).mean(dim=(1, 2)).sum().backward()
            optimiser.step()


def measured(stages: list[Network]) -> list[float]:
    """The final return, and at each stage the density along the final policy's games."""
    agent = network_agent("final", SPEC, stages[-1], algo="ppo", outputs="controls", origin="trained")
    games = play(agent, range(GAMES), PlayProtocol())
    trajectories = np.split(games.features, games.offsets[1:GAMES])
    densities = [ReluNetwork(**relu_parts(stage.head)).along(trajectories).density for stage in stages]
    return [games.returns.mean(), *densities]


def report(title: str, rows: list[list[float]]) -> None:
    returned, *densities = np.mean(rows, axis=0)
    finals = [row[-1] for row in rows]
    course = ", ".join(f"{density:.4f}" for density in densities)
    print(f"{title}: return {returned:,.0f}; density {course} (at the end {min(finals):.4f} to {max(finals):.4f})")


if __name__ == "__main__":
    torch.set_num_threads(1)
    model, stages = trained_expert()
    report("PPO", [measured(stages)])
    normalised, raw = stages[-1].head[0], Normalise(0.0, 1.0, 1e9)
    torch.manual_seed(0)
    by_stage = cloned(*demonstrations(model), [normalised] * SEEDS + [raw] * SEEDS)
    clones = [measured(list(own)) for own in zip(*by_stage, strict=True)]
    report("Clones, normalised", clones[:SEEDS])
    report("Clones, raw", clones[SEEDS:])
