"""An agent's linear regions, through every checkpoint that it kept."""

import shutil

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.agents.basis import relu_parts
from silver_core.agents.play import episode_seeds
from silver_core.errors import SilverError
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.regions.measures import ReluNetwork
from silver_core.regions.plane import Plane
from silver_core.regions.records import Checkpoint, PlaneRegions, PlaneView, RegionStudy, regions_folder
from silver_core.schema.cards import AgentCard, EnvSpec
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import PlayProtocol

RANDOM_EPISODES = 10
_WHOLE_SPACES = {"ToyCar": (-50.0, 150.0, -20.0, 20.0), "MountainCar": (-1.2, 0.6, -0.07, 0.07)}


def _episode(spec: EnvSpec, agent: Agent | None, seed: int) -> tuple[np.ndarray, float]:
    """Every state, the last included, and the return. Without an agent the actions are uniform."""
    episode, rng, total = episodes.start(spec, PlayProtocol(), seed), np.random.default_rng(seed), 0.0
    states = [episode.observation]
    while not episode.over:
        if agent:
            (outputs,) = agent.observe(episode.observation[None])[1]
        else:
            outputs = rng.uniform(*spec.action_bounds) if spec.action_bounds else rng.random(len(spec.action_names))
        total += episode.step(outputs if spec.continuous else outputs.argmax())
        states.append(episode.observation)
    return np.array(states), total


def _views(spec: EnvSpec, trajectory: np.ndarray, rng: np.random.Generator) -> list[PlaneView]:
    """One plane, in the windows to try, the widest first."""
    if spec.family in _WHOLE_SPACES and len(spec.observation_names) == 2:
        planes, names = [Plane(np.zeros(2), np.eye(2), _WHOLE_SPACES[spec.family])], spec.observation_names
        anchors = trajectory[:0]
    else:
        anchors = trajectory[rng.choice(len(trajectory), 3, replace=len(trajectory) < 3)]
        square, names = Plane.through(anchors), ("First direction in the plane", "Second direction in the plane")
        # The three states may lie so close together that hardly a border passes between them.
        planes = [square.holding(trajectory), square]
    return [
        PlaneView(
            origin=plane.origin.tolist(),
            axes=plane.axes.tolist(),
            window=plane.window,
            axis_names=names,
            trajectory=plane.project(trajectory).tolist(),
            anchors=plane.project(anchors).tolist(),
        )
        for plane in planes
    ]


def _cut(
    agents: dict[int, Agent], views: list[PlaneView], progress: Progress
) -> tuple[PlaneView, dict[int, PlaneRegions]]:
    """The first view that does not hold too many regions, and its regions at each checkpoint."""
    drawn = {}
    try:
        for done, (steps, agent) in enumerate(agents.items()):
            progress("Cutting the plane", done / len(agents))
            network = ReluNetwork(**relu_parts(agent.network.head))
            drawn[steps] = network.on_plane(views[0].plane, not agent.card.env.continuous)
    except SilverError:
        if len(views) == 1:
            raise
        return _cut(agents, views[1:], progress)
    return views[0], drawn


def count_regions(
    workspace: Workspace, name: str, seed: int = 0, planes: bool = True, progress: Progress = no_progress
) -> RegionStudy:
    """Count an agent's linear regions at each of its snapshots, and keep the counts in the workspace.

    Args:
        workspace: Holds the agent.
        name: The name of an agent with a ReLU network.
        seed: Fixes the episodes, the random lines and the plane.
        planes: Whether to cut a plane into its regions too.
        progress: Called with a stage and its share done.

    Returns:
        The measures of the policy's network, and the critic's, at each snapshot.
    """
    card, source = AgentCard.named(workspace, name), workspace.find("agent", name)
    card.check_piecewise_linear()
    own_seed, *random_seeds = episode_seeds(seed, "regions", 1 + RANDOM_EPISODES)
    agents = {steps: Agent.load(source, steps) for steps in card.snapshots} | {card.steps: Agent.load(source)}
    fixed = _episode(card.env, agents[card.steps], own_seed)[0]
    random = [_episode(card.env, None, other)[0] for other in random_seeds]
    checkpoints = []
    for done, (steps, agent) in enumerate(agents.items()):
        progress("Tracing trajectories", done / len(agents))
        current, episode_return = _episode(card.env, agent, own_seed)
        for role, layers in (("policy", agent.network.head), ("value", agent.network.value)):
            if parts := relu_parts(layers):
                network = ReluNetwork(**parts)
                checkpoints.append(
                    Checkpoint(
                        steps=steps,
                        network=role,
                        hidden=[len(bias) for _, bias in network.hidden],
                        episode_return=episode_return,
                        fixed=network.along([fixed]),
                        current=network.along([current]),
                        random=network.along(random),
                        random_lines=network.on_random_lines(fixed, np.random.default_rng(seed)),
                    )
                )
    study, drawn = RegionStudy(agent_digest=card.digest, seed=seed, checkpoints=checkpoints), dict[int, PlaneRegions]()
    try:
        if planes:
            view, drawn = _cut(agents, _views(card.env, fixed, np.random.default_rng(seed)), progress)
            study = study.changed(view=view)
    except SilverError as refusal:
        study = study.changed(notes=(f"No plane was drawn. {refusal}",))
    with workspace.exclusive("agent", name):
        shutil.rmtree(destination := regions_folder(workspace, name), ignore_errors=True)
        with staged_folder(destination) as folder:
            study.save(folder / "regions.json")
            for steps, regions in drawn.items():
                regions.save(folder / f"plane-{steps}.npz")
    return study
