"""The explanations that a study can show of one run, without the run: from a file, or from its copy of a surrogate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from silver_core.explanations import KINDS, AtState
from silver_core.explanations.base import Rendering, Scope
from silver_core.explanations.blocks import Blocks
from silver_core.explanations.of_surrogate import OfSurrogate
from silver_core.files.atomic import write_file
from silver_core.files.frozen import Frozen, digest
from silver_core.files.names import PlainName
from silver_core.surrogates import Surrogate


class Label(Frozen):
    """What is known of an explanation without opening it. The fields are those of `Explanation`."""

    kind: str
    title: str
    scope: Scope
    guide: str


@lru_cache(32)
def _opened(path: Path) -> Rendering:
    return Rendering.load(path)


@dataclass(eq=False)
class StudyExplanation:
    """An explanation as a study holds it. Each method takes the study's folder."""

    label: Label
    file: PlainName | None = None
    """Its `Rendering`, in the study's `media` folder. Without one it shows nothing."""
    actions: tuple[int | None, ...] = ()
    """What a perfect reader expects in each state. Empty when the explanation gives no rule to follow."""

    @property
    def has_whole(self) -> bool:
        """Whether a policy's explanation has anything to show apart from a state."""
        return True

    @property
    def model(self) -> str | None:
        """The surrogate that it shows, if it shows one."""
        return None

    def _rendering(self, study: Path) -> Rendering:
        return _opened(study / "media" / self.file) if self.file else Rendering()

    def whole(self, study: Path) -> Blocks:
        """What stands beside the blocks of a state."""
        return self._rendering(study).whole

    def overview(self, study: Path) -> Blocks:
        """What is shown where there is no state."""
        return self.whole(study) if self.label.scope == "policy" else ()

    def at(self, study: Path, state: int) -> AtState:
        return self._rendering(study).at.get(state, AtState())


EXAMPLES_ONLY = StudyExplanation(Label(kind="examples", title="Examples only", scope="state", guide=""))
"""The control that studies the same examples as everyone else, and is told nothing more."""


def keep(rendering: Rendering, study: Path) -> str:
    """Write it into a study, and give its file's name. That comes from its content, so nothing shown is overwritten."""
    name = f"shown-{digest(rendering)}.json"
    write_file(study / "media" / name, rendering.model_dump_json())
    return name


class _FromSurrogate(StudyExplanation):
    def __init__(
        self, kind: type[OfSurrogate], model: str, surrogate: Surrogate, inputs: np.ndarray, title: str
    ) -> None:
        self.label = Label(kind=kind.kind, title=title, scope="policy", guide=kind.guide)
        self._model = model
        self._kind = kind
        self._surrogate = surrogate
        self._inputs = inputs
        self._applied: dict[int, AtState] = {}

    @property
    def model(self) -> str:
        return self._model

    @property
    def has_whole(self) -> bool:
        return not self._kind.stands_alone

    @cached_property
    def actions(self) -> tuple[int | None, ...]:  # type: ignore[override]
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


def of_surrogate(
    name: str, surrogate: Surrogate, inputs: np.ndarray, title: Callable[[str], str]
) -> dict[str, StudyExplanation]:
    """Each way to show one surrogate, by its name as an explanation. `title` gives a researcher's label for a kind."""
    kinds = [kind for kind in KINDS if issubclass(kind, OfSurrogate) and isinstance(surrogate, kind.shows)]
    return {name + kind.suffix: _FromSurrogate(kind, name, surrogate, inputs, title(kind.kind)) for kind in kinds}
