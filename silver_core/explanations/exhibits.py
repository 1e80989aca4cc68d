"""An explanation as a researcher is shown it: of the whole policy, or of a few states. Live ones are kept by a job."""

from pathlib import Path

from silver_core.explanations.base import Explanation, Rendering
from silver_core.explanations.blocks import Blocks


def exhibit_path(explanation: Explanation) -> Path:
    return explanation.run.extra(f"exhibit-{explanation.name}.json")


def is_kept(explanation: Explanation) -> bool:
    """Whether its blocks are made by `silver explanations`. Those of a state are, since they stand beside its frame."""
    return explanation.live or explanation.scope == "state"


def exhibit(explanation: Explanation) -> Blocks | None:
    """None while it waits to be prepared."""
    if not is_kept(explanation):
        return explanation.whole()
    path = exhibit_path(explanation)
    return Rendering.load(path).whole if path.exists() else None
