"""An agent's picture, drawn when it is kept, so that the server can show it with no emulator."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.pictures import png, revisit
from silver_core.agents.play import EpisodeRequest, episode_seeds, play_requests
from silver_core.errors import SilverError
from silver_core.files.atomic import write_file
from silver_core.schema.portraits import PORTRAIT
from silver_core.schema.settings import PlayProtocol

MOST_STEPS = 300
MOMENTS_TRIED = 5


def portrait(agent: Agent) -> bytes | None:
    """A PNG from the opening of `agent`'s first evaluation episode. None if nothing is drawn."""
    card = agent.card
    if not environments.can_replay(card.env):
        return None
    protocol = card.score.protocol if card.score else PlayProtocol()
    request = EpisodeRequest(None, episode_seeds(0, "evaluate", 1)[0], most_steps=MOST_STEPS)
    [opening] = play_requests(agent, [request], protocol)
    middle = np.linspace(len(opening) // 3, 2 * len(opening) // 3, MOMENTS_TRIED).astype(int)
    # The largest file has the most in it: between points, Pong shows neither ball nor opponent.
    return max((png(picture) for _, picture, _ in revisit(card.env, protocol, opening, middle)), key=len, default=None)


def keep_portrait(agent: Agent, folder: Path) -> None:
    """Store the picture of `agent` in its `folder`. An agent that cannot be drawn is kept all the same."""
    with suppress(SilverError):
        if picture := portrait(agent):
            write_file(folder / PORTRAIT, picture)
