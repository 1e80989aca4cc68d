"""What the explanations that show a surrogate share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, Self, TypeVar, cast

import numpy as np

from silver_core.explanations.base import AtState, Explanation
from silver_core.explanations.blocks import Blocks
from silver_core.runs.run import Run, inputs_for
from silver_core.runs.surrogate_labels import surrogate_label
from silver_core.surrogates import Surrogate

Model = TypeVar("Model", bound=Surrogate)


@dataclass(frozen=True)
class OfSurrogate(Explanation, Generic[Model]):
    surrogate: Model

    scope: ClassVar = "policy"
    shows: ClassVar[tuple[type[Surrogate], ...]]
    """The kinds of surrogate that it can show."""
    suffix: ClassVar[str] = ""
    """Its name is the surrogate's, and then this."""
    stands_alone: ClassVar[bool] = False
    """Whether the blocks of a state hold all that a reader needs, so that the whole need not be beside them."""

    @classmethod
    def of(cls, run: Run) -> list[Self]:
        surrogates = run.surrogates
        fitting = {name: model for kind in cls.shows for name, model in kind.among(surrogates).items()}
        return [cls(run, name + cls.suffix, cast(Model, model)) for name, model in fitting.items()]

    @property
    def title(self) -> str:
        return surrogate_label(self.model, self.surrogate, self.run.results[self.model], self.run.card.env, self.kind)

    @property
    def model(self) -> str:
        return self.name.removesuffix(self.suffix)

    @classmethod
    @abstractmethod
    def drawn(cls, surrogate: Model) -> Blocks:
        """The whole surrogate. Like the next two, this needs no run, so that a study can show its own copy."""

    @classmethod
    def answer(cls, surrogate: Model, state: np.ndarray) -> int | None:
        """The action of `applied`, for kinds that can find it without making the blocks."""
        return cls.applied(surrogate, state).action

    @classmethod
    @abstractmethod
    def applied(cls, surrogate: Model, state: np.ndarray) -> AtState:
        """The surrogate at one row of its inputs. The answer is the one that the rounded numbers on screen give."""

    @cached_property
    def _inputs(self) -> np.ndarray:
        return inputs_for(self.surrogate, self.run.held_out).astype(np.float32)

    def whole(self) -> Blocks:
        return self.drawn(self.surrogate)

    def at(self, rows: Sequence[int]) -> list[AtState]:
        return [self.applied(self.surrogate, self._inputs[row]) for row in rows]
