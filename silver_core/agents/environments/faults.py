"""What can go wrong with an environment."""

from typing import Self

from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec


class EnvironmentFault(SilverError):
    """The environment raised, or gave what it must not."""


class ReplayError(SilverError):
    """An episode cannot be brought back as it was."""

    @classmethod
    def differing(cls, spec: EnvSpec, seed: int, step: int, what: str) -> Self:
        """`what` is the observation, reward, length or return."""
        return cls(
            f"{spec.title} no longer plays as it was recorded: the episode of seed {seed} has another {what} at step "
            f"{step}. Either its code or a library has changed, or some of its chance does not come from the seed. "
            "Restore it, or make a new run."
        )
