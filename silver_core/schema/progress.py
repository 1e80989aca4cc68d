"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage under way and the share of it that is done."""


def no_progress(stage: str, share: float) -> None:
    """The progress callback of a caller who does not want any."""
