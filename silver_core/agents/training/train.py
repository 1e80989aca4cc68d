"""From settings to a trained, aligned and scored agent in the workspace."""

import shlex
import shutil
from contextlib import nullcontext
from functools import partial

from silver_core.agents import environments
from silver_core.agents.agent import Agent, network_agent
from silver_core.agents.basis import ALIGNMENT_EPISODES, align
from silver_core.agents.networks import Network, one_thread
from silver_core.agents.play import episode_seeds, play, score
from silver_core.agents.portraits import keep_portrait
from silver_core.agents.training.checks import check_training
from silver_core.agents.training.cloning import clone
from silver_core.agents.training.learning import learn
from silver_core.agents.training.recipes import outputs_of, recipe_for
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import AgentCard, EnvSpec, TrainingStatus
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import PlayProtocol, TrainSettings


def _command(settings: TrainSettings, name: str) -> str:
    words = ["silver", "train", settings.env, "--name", name]
    for option, value in settings.model_dump(exclude={"env"}, exclude_defaults=True).items():
        if not (option == "snapshots" and settings.env.startswith("ALE/")):
            words += [f"--{option}", ",".join(map(str, value)) if isinstance(value, tuple) else str(value)]
    return shlex.join(words)


def _notes(settings: TrainSettings, spec: EnvSpec, status: TrainingStatus, parent: AgentCard | None) -> tuple[str, ...]:
    notes = []
    if parent and settings.cloning:
        notes.append(f"Cloned from {parent.name}.")
    elif parent:
        notes.append(
            f"Started from {parent.name}, which had trained for {parent.steps:,} steps. It is a relative of that "
            f"agent, not an independent sample of {settings.algo.upper()}."
        )
    if not settings.cloning and (cut := recipe_for(settings, spec).episode_steps):
        notes.append(f"Its training episodes were cut at {cut} steps, so their curve lies below its full score.")
    if status.best_steps is not None and status.best_steps < status.steps:
        notes.append(f"This is the checkpoint at {status.best_steps:,} steps, which did best on validation episodes.")
    return tuple(notes)


def train(workspace: Workspace, name: str, settings: TrainSettings, progress: Progress = no_progress) -> AgentCard:
    """Train an agent, align its features, score it and keep it. Repeating a training that was stopped resumes it.

    Args:
        workspace: Gets the agent, and its checkpoints meanwhile.
        name: The new agent's name.
        settings: The environment, the algorithm and their options.
        progress: Called with a stage and its share done.

    Returns:
        The new agent's card.
    """
    destination = workspace.vacant("agent", name)
    spec = environments.resolve(settings.env)
    settings = settings.changed(env=spec.id, snapshots=0 if spec.pixels else settings.snapshots)
    parent = Agent.named(workspace, settings.parent) if settings.parent else None
    check_training(settings, spec, parent.card if parent else None)
    folder = workspace.training(name)
    outputs = outputs_of(settings, spec)
    agent_with = partial(network_agent, name, spec, algo=settings.algo, outputs=outputs, origin="trained")

    def validate(network: Network, episodes: int) -> float:
        return float(
            play(agent_with(network), episode_seeds(settings.seed, "validate", episodes), PlayProtocol()).returns.mean()
        )

    with workspace.exclusive("agent", name), nullcontext() if spec.pixels else one_thread():
        if parent and settings.cloning:
            network, status = clone(settings, parent, folder, progress)
        else:
            network, status = learn(settings, spec, folder, parent=parent, validate=validate, progress=progress)
        if spec.pixels and settings.basis == "aligned":
            progress("Aligning the features", 0)
            stored = agent_with(network).as_stored()
            episodes = play(stored, episode_seeds(settings.seed, "align", ALIGNMENT_EPISODES), PlayProtocol())
            network = align(stored.network, episodes.features)
        agent = agent_with(network).as_stored()
        card = agent.card.changed(
            steps=status.steps,
            command=_command(settings, name),
            training=settings,
            curve=status.curve,
            snapshots=sorted(int(path.stem) for path in folder.glob("snapshots/[0-9]*.safetensors")),
            notes=_notes(settings, spec, status, parent.card if parent else None),
            score=score(agent, settings.episodes, 0, PlayProtocol(), partial(progress, "Evaluating")),
        )
        with staged_folder(destination) as scratch:
            Agent(card, agent.policy).save(scratch)
            keep_portrait(Agent(card, agent.policy), scratch)
            if card.snapshots:
                shutil.copytree(folder / "snapshots", scratch / "snapshots")
        shutil.rmtree(folder)
    return card
