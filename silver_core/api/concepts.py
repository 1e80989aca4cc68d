"""Adding one's own concepts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from silver_core.agents import own_concepts
from silver_core.files.workspace import Workspace

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent


def add_concepts(env: "str | Agent", source: Callable[..., Any] | str) -> tuple[str, ...]:
    """Give an environment your own concepts in this workspace, and return the names of all that it then has.

    Args:
        env: An environment's name, agent/NAME or run/NAME; or an agent that plays it.
        source: A function from `States` to a dictionary of concepts, or a subclass of `Concepts`; or MODULE:NAME for
            either. It must lie in a file that later processes can import, and the workspace then trusts it.
    """
    spec = own_concepts.environment_named(Workspace.default(), env) if isinstance(env, str) else env.card.env
    return own_concepts.add_concepts(spec, source).names
