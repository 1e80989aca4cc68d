"""What every kind of explanation is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import AliasChoices, Field

from silver_core.explanations.blocks import Blocks
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.runs.run import Run

Scope = Literal["policy", "state"]


class AtState(Frozen):
    """What an explanation has to say of one state.

    Args:
        blocks: For a policy, what a reader needs to apply it here, and never the answer. For a state, the explanation.
        action: The index of the action that a perfect reader of a policy's explanation expects here. None where it
            gives no single answer.
        working: How that answer is reached, such as the path or the sums. On an example it replaces the rest.
    """

    blocks: Blocks = ()
    action: int | None = None
    working: Blocks = ()


class Rendering(Document):
    """An explanation's blocks as a file, which a run keeps for its pages and a study for its participants."""

    whole: Blocks = Field((), validation_alias=AliasChoices("whole", "blocks"))
    """Runs of earlier releases call them `blocks`."""
    at: dict[int, AtState] = Field(default_factory=dict)


@dataclass(frozen=True)
class Explanation(ABC):
    """Something to show a person about a run's agent. A subclass sets the attributes, and writes `of`.

    Args:
        run: What it explains.
        name: Up to 40 small letters, digits and hyphens, unique in the run. A study's conditions refer to it.

    Attributes:
        kind: What a participant calls it, in lower case: "rule list".
        scope: "policy" or "state". One of a state gives away the move there, so a study shows it only on examples.
        guide: How to read it, for someone who knows nothing of the field.
        live: Whether making its blocks is slow, or needs the agent or the emulator. Then only a job makes them.
    """

    run: Run
    name: str

    kind: ClassVar[str]
    scope: ClassVar[Scope]
    guide: ClassVar[str]
    live: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def of(cls, run: Run) -> list[Self]:
        """Find the explanations of this kind that a run can give. Pages call this, so it must be quick.

        Args:
            run: Any finished run.

        Returns:
            One for each name; none if this kind does not suit the run.
        """

    @property
    def title(self) -> str:
        """What a researcher calls it."""
        return self.kind.capitalize()

    @property
    def model(self) -> str | None:
        """The surrogate that it shows, if it shows one. Then a participant can be asked to follow it."""
        return None

    def whole(self) -> Blocks:
        """The blocks that say what it has to say of the whole policy."""
        return ()

    def rows(self) -> Sequence[int]:
        """The rows of `run.held_out` that it can speak of, those that make good examples first."""
        return range(len(self.run.held_out))

    def at(self, rows: Sequence[int]) -> list[AtState]:
        """Explain single states.

        Args:
            rows: Rows of `run.held_out`, from among those that `rows` gives.

        Returns:
            What it says of each, in the same order.
        """
        return [AtState() for _ in rows]
