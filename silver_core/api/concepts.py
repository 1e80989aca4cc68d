"""Adding and checking one's own concepts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from silver_core.agents import own_concepts
from silver_core.concepts import Concepts
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import EnvSpec

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent


def _spec(env: "str | Agent") -> EnvSpec:
    return own_concepts.environment_named(Workspace.default(), env) if isinstance(env, str) else env.card.env


def add_concepts(env: "str | Agent", source: Callable[..., Any] | str) -> tuple[str, ...]:
    """Give an environment your own concepts in this workspace, and return the names of all that it then has.

    Args:
        env: An environment's name, agent/NAME or run/NAME; or an agent that plays it.
        source: A function from `States` to a dictionary of concepts, or a subclass of `Concepts`; or MODULE:NAME for
            either. It must lie in a file that later processes can import, and the workspace then trusts it.

    Returns:
        The concepts' names, the built-in ones included.
    """
    return own_concepts.add_concepts(_spec(env), source).names


def check_concepts(source: Callable[..., Any] | Concepts, env: "str | Agent") -> None:
    """Check that concepts do all that trees, explanations and studies rely on, in a few hundred steps of random play.

    It adds nothing to the workspace. It cannot tell whether a concept means what its name says.

    Args:
        source: A function from `States` to a dictionary of concepts; or a subclass of `Concepts`, or an instance.
        env: An environment's name, agent/NAME or run/NAME; or an agent that plays it.

    Raises:
        SilverError: Naming each fault.
    """
    own_concepts.check_concepts(_spec(env), source)
