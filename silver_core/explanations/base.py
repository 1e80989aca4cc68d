"""What every kind of explanation is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from silver_core.explanations.blocks import Blocks
from silver_core.files.frozen import Frozen
from silver_core.runs.run import Run

Scope = Literal["policy", "state"]


class AtState(Frozen):
    """What an explanation has to say of one state."""

    blocks: Blocks = ()
    """For a policy, what a reader needs to apply it here, and never the answer. For a state, the explanation."""
    action: int | None = None
    """What a perfect reader of a policy's explanation expects here. None where it gives no single answer."""
    working: Blocks = ()
    """How that answer is reached, such as the path or the sums. It is shown in place of the rest."""


@dataclass(frozen=True)
class Explanation(ABC):
    """Something to show a person about a run's agent."""

    run: Run
    name: str
    """Unique in the run, and fit for a file's name. A study's conditions refer to it."""

    kind: ClassVar[str]
    """What a participant calls it, in lower case: "rule list"."""
    scope: ClassVar[Scope]
    """An explanation of a state gives away the move in that state, so a study shows it only on examples."""
    guide: ClassVar[str]
    """How to read it, for someone who knows nothing of the field."""
    live: ClassVar[bool] = False
    """Whether making its blocks needs the agent, the emulator or Shapley values. Then only a job may make them."""

    @classmethod
    @abstractmethod
    def of(cls, run: Run) -> list[Self]:
        """Those of this kind that the run can give now. Pages call this, so it must be quick."""

    @property
    def title(self) -> str:
        """What a researcher calls it."""
        return self.kind.capitalize()

    @property
    def model(self) -> str | None:
        """The surrogate that it shows, if it shows one. Then a participant can be asked to follow it."""
        return None

    def whole(self) -> Blocks:
        """What it says of the whole policy."""
        return ()

    def rows(self) -> Sequence[int]:
        """The rows of `run.held_out` that it can speak of, those that make good examples first."""
        return range(len(self.run.held_out))

    def at(self, rows: Sequence[int]) -> list[AtState]:
        """What it says of each of these rows of `run.held_out`."""
        return [AtState() for _ in rows]
