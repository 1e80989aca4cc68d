"""What every finding has. Its words are computed from the evidence that it holds, and from nothing else."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from silver_core.explanations.blocks import Clip, Picture


@dataclass(frozen=True)
class Finding(ABC):
    kind: ClassVar[str]
    """Its name in JSON and in Python. An account has at most one of each kind."""

    @property
    @abstractmethod
    def claim(self) -> str:
        """One short sentence."""

    @property
    @abstractmethod
    def evidence(self) -> str:
        """The figures that the claim rests on, in words that a newcomer knows."""

    @property
    def detail(self) -> str:
        """Exact numbers, for a reader who asks."""
        return ""

    @property
    def clause(self) -> str:
        """What follows "It" in a headline. Empty if the finding has no place there."""
        return ""

    @property
    def words(self) -> list[str]:
        """All that it says, in its picture too, so that its terms can be explained before it."""
        return [self.claim, self.evidence, self.detail]

    @abstractmethod
    def picture(self) -> Picture | Clip:
        """What shows the claim."""
