"""The flaws that can be planted in an agent, and the evidence that one changes its play."""

from typing import Literal

from pydantic import Field

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.names import PlainName
from silver_core.schema.cards import Estimate

FlawKind = Literal["blind", "mirrored", "late", "none"]


class PlantedFlaw(Document):
    kind: FlawKind
    about: str
    """For a researcher: "blind to the ghosts"."""
    objects: str = ""
    """Blind on Atari: the kind of object that it is not shown."""
    fixed: tuple[int, float] | None = None
    """Blind elsewhere: a column of the observation, and the value that it is always given there."""
    into: tuple[int, ...] = ()
    """Mirrored: what each action comes out as. Empty for a continuous control, whose low side comes out high."""
    delay: int = Field(0, ge=0, le=1_000)
    """Late: how many steps pass before it acts on what it saw."""


class FlawedCopy(Frozen):
    """A copy of an agent with one flaw or none, and how it played in its held-out episodes."""

    name: PlainName
    flaw: PlantedFlaw
    returns: Estimate
    moves_changed: Estimate
    """The share of its decisions at which the sound agent would have made another move."""
    harms: bool
    """Whether its return is clearly and well below the sound agent's mean."""


class FlawedCopies(Document):
    key: str
    """A digest of the code and the concepts that made them."""
    reference: PlainName
    """A sound copy that people compare the others with, and are not asked about."""
    copies: tuple[FlawedCopy, ...]
    window: int | None = None
    """The step at which the copies' episodes were stopped, and their returns counted. None if none was that long."""
