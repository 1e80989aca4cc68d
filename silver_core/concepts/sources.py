"""From an environment, or from what a stored model says that it reads, to the inputs themselves."""

from silver_core.concepts.game import Concepts
from silver_core.concepts.games import GAMES
from silver_core.concepts.observations import Observations
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec


def has_concepts(env: EnvSpec) -> bool:
    return env.rom in GAMES or (bool(env.observation_names) and not env.continuous)


def concepts_for(env: EnvSpec) -> Concepts:
    """The environment's concepts. An environment that has none is refused, with how to add them."""
    if env.continuous:
        raise SilverError(f"{env.title} has continuous actions, and concepts need discrete ones. Choose another agent.")
    if not has_concepts(env):
        known = ", ".join(str(rom).title().replace("_", "") for rom in GAMES)
        raise SilverError(
            f"No concepts are known for {env.title}. They are built in for named observations and for {known}. "
            "To add your own from Python, see docs/concepts.md."
        )
    return GAMES[env.rom] if env.rom in GAMES else Observations(env)
