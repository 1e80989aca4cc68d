"""The explanations that a study can show of one run, without the run: from its copy of a surrogate, or from a file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from pydantic import Field

from silver_core.explanations import KINDS, AtState
from silver_core.explanations.base import Scope
from silver_core.explanations.blocks import Blocks
from silver_core.explanations.of_surrogate import OfSurrogate
from silver_core.files.atomic import write_file
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.files.names import PlainName
from silver_core.surrogates import Surrogate


class Label(Frozen):
    """What is known of an explanation without opening it. The fields are those of `Explanation`."""

    kind: str
    title: str
    scope: Scope
    guide: str


class Shown(Document):
    """An explanation's blocks, frozen for a study's states."""

    whole: Blocks = ()
    at: dict[int, AtState] = Field(default_factory=dict)

    def keep(self, study: Path) -> str:
        """Write it under a name that comes from its content, so that nothing shown to anyone is ever overwritten."""
        name = f"shown-{digest(self)}.json"
        write_file(study / "media" / name, self.model_dump_json())
        return name


class Stored(Frozen):
    """An explanation that lies in a file of the study."""

    label: Label
    file: PlainName
    actions: tuple[int | None, ...] = ()
    """What a perfect reader expects in each state. Empty when the explanation gives no rule to follow."""


@lru_cache(32)
def _opened(path: Path) -> Shown:
    return Shown.load(path)


class Showing(ABC):
    label: Label
    model: str | None = None
    """The surrogate that it shows, if it shows one."""
    has_whole = True
    """Whether a policy's explanation has anything to show apart from a state."""

    @property
    @abstractmethod
    def actions(self) -> tuple[int | None, ...]:
        """What a perfect reader expects in each state. Empty when there is no rule to follow."""

    @abstractmethod
    def whole(self, study: Path) -> Blocks:
        """What stands beside the blocks of a state."""

    def overview(self, study: Path) -> Blocks:
        """What is shown where there is no state."""
        return self.whole(study) if self.label.scope == "policy" else ()

    @abstractmethod
    def at(self, study: Path, state: int) -> AtState: ...


class Examples(Showing):
    """The control that studies the same examples as everyone else, and is told nothing more."""

    label = Label(kind="examples", title="Examples only", scope="state", guide="")

    @property
    def actions(self) -> tuple[int | None, ...]:
        return ()

    def whole(self, study: Path) -> Blocks:
        return ()

    def at(self, study: Path, state: int) -> AtState:
        return AtState()


@dataclass
class FromFile(Showing):
    stored: Stored

    def __post_init__(self) -> None:
        self.label = self.stored.label

    @property
    def actions(self) -> tuple[int | None, ...]:
        return self.stored.actions

    def whole(self, study: Path) -> Blocks:
        return _opened(study / "media" / self.stored.file).whole

    def at(self, study: Path, state: int) -> AtState:
        return _opened(study / "media" / self.stored.file).at.get(state, AtState())


class FromSurrogate(Showing):
    def __init__(self, kind: type[OfSurrogate], model: str, surrogate: Surrogate, inputs: np.ndarray) -> None:
        self.label = Label(kind=kind.kind, title=f"{kind.kind.capitalize()}: {model}", scope="policy", guide=kind.guide)
        self.model = model
        self.has_whole = not kind.stands_alone
        self._kind = kind
        self._surrogate = surrogate
        self._inputs = inputs
        self._applied: dict[int, AtState] = {}

    @cached_property
    def actions(self) -> tuple[int | None, ...]:
        """None too where the rounded numbers on screen would lead to another action than the surrogate's."""
        read = (self._kind.answer(self._surrogate, state) for state in self._inputs)
        true = self._surrogate.choose(self._inputs).tolist()
        return tuple(action if action == right else None for action, right in zip(read, true, strict=True))

    @cached_property
    def _whole(self) -> Blocks:
        return self._kind.drawn(self._surrogate)

    def whole(self, study: Path) -> Blocks:
        return self._whole if self.has_whole else ()

    def overview(self, study: Path) -> Blocks:
        return self._whole

    def at(self, study: Path, state: int) -> AtState:
        if state not in self._applied:
            self._applied[state] = self._kind.applied(self._surrogate, self._inputs[state])
        return self._applied[state]


def of_surrogate(name: str, surrogate: Surrogate, inputs: np.ndarray) -> dict[str, Showing]:
    """Each way to show one surrogate, by its name as an explanation."""
    kinds = [kind for kind in KINDS if issubclass(kind, OfSurrogate) and isinstance(surrogate, kind.shows)]
    return {name + kind.suffix: FromSurrogate(kind, name, surrogate, inputs) for kind in kinds}
