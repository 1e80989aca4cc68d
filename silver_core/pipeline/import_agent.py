"""From someone else's saved model to a scored agent in the workspace."""

from functools import partial
from pathlib import Path

from silver_core.agents import environments
from silver_core.agents.agent import Agent, network_agent
from silver_core.agents.basis import add_bottleneck, align
from silver_core.agents.importing import to_network
from silver_core.agents.networks import N_FEATURES
from silver_core.agents.play import game_seeds, play, score
from silver_core.agents.sb3_files import read_saved_model
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.pipeline.train import ALIGNMENT_GAMES
from silver_core.schema.cards import AgentCard
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import PlayProtocol


def import_agent(
    workspace: Workspace,
    path: Path,
    env: str,
    name: str,
    statistics: Path | None = None,
    episodes: int = 20,
    progress: Progress = no_progress,
) -> AgentCard:
    workspace.vacant("agent", name)
    saved, spec = read_saved_model(path, statistics), environments.resolve(env)
    # SB3's Atari wrappers press FIRE at each new life, so its agents never learn to.
    spec = spec.changed(press_fire=spec.atari)
    network, algo = to_network(saved, spec)
    steps = saved.data.get("num_timesteps")
    outputs = "controls" if spec.continuous else "values" if algo == "dqn" else "logits"
    steps = steps if isinstance(steps, int) else 0
    agent_with = partial(network_agent, name, spec, algo=algo, outputs=outputs, steps=steps, origin="imported")
    agent, notes, agreement = agent_with(network).as_stored(), [], None
    if spec.pixels:
        progress("Fitting the features", 0)
        features = play(agent, game_seeds(0, "align", ALIGNMENT_GAMES), PlayProtocol()).features
        narrow = add_bottleneck if features.shape[1] > N_FEATURES else align
        agent = agent_with(narrow(agent.network, features)).as_stored()
    if len(agent.network.bottleneck):
        unseen = play(agent, game_seeds(0, "validate", ALIGNMENT_GAMES), PlayProtocol())
        agreement = float((agent.policy.from_features(unseen.features).argmax(axis=1) == unseen.actions).mean())
        notes.append(
            f"Its {features.shape[1]} features were reduced to {N_FEATURES} by a linear bottleneck, which alone agrees "
            f"with the agent in {agreement:.1%} of held-out states. Labels come from the real agent."
        )
    if env.strip().lower() != spec.id.lower():
        notes.append(f"Imported as {env.strip()}, and played on {spec.id}.")
    scored = score(agent, episodes, 0, PlayProtocol(), partial(progress, "Evaluating"))
    card = agent.card.changed(score=scored, notes=notes, bottleneck_agreement=agreement)
    with workspace.exclusive("agent", name), staged_folder(workspace.vacant("agent", name)) as scratch:
        Agent(card, agent.policy).save(scratch)
    return card
