"""Finding the picture that stands for an agent."""

from collections.abc import Sequence

from silver_core.files.workspace import Workspace
from silver_core.schema.cards import AgentCard

PORTRAIT = "portrait.png"


def portraits(workspace: Workspace, cards: Sequence[AgentCard]) -> dict[str, bytes]:
    """Each agent's PNG by its name. One that was kept without a picture borrows that of its environment, if any.

    Args:
        workspace: Where the agents lie.
        cards: Those of the agents, and of any that may lend their pictures.
    """
    paths = {card.name: workspace.find("agent", card.name) / PORTRAIT for card in cards}
    own = {name: path.read_bytes() for name, path in paths.items() if path.exists()}
    lent = {card.env.family or card.env.id: own[card.name] for card in cards if card.name in own}
    found = {card.name: own.get(card.name) or lent.get(card.env.family or card.env.id) for card in cards}
    return {name: picture for name, picture in found.items() if picture}
