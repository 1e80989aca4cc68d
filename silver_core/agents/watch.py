"""One episode of an agent, as a video."""

from functools import partial
from pathlib import Path

from silver_core.agents.agent import Agent
from silver_core.agents.pictures import footage, write_video
from silver_core.agents.play import episode_seeds, play
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.schema.arrays import Evaluation
from silver_core.schema.progress import Progress
from silver_core.schema.settings import PlayProtocol


def record_episode(workspace: Workspace, name: str, seed: int, seconds: int, path: Path, progress: Progress) -> float:
    """Write the opening of one evaluation episode to `path`, and return the whole episode's score."""
    agent = Agent.named(workspace, name)
    protocol = agent.card.score.protocol if agent.card.score else PlayProtocol()
    episode = play(agent, episode_seeds(seed, "evaluate", 1), protocol, report=partial(progress, "Playing"))
    progress("Recording", 0)
    if not write_video(footage(agent.card.env, protocol, Evaluation.of(episode), seconds), path):
        raise SilverError(f"{agent.card.env.title} draws no pictures, so there is nothing to watch.")
    return float(episode.returns[0])
