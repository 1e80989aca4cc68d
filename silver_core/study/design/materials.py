"""A study's own copy of all that it needs from a run, so that deleting the run cannot damage it."""

from pathlib import Path

import numpy as np

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.runs.records import PolicyResult
from silver_core.schema.cards import EnvSpec
from silver_core.surrogates import AnySurrogate


class State(Frozen):
    """A state that the agent visited in a held-out game."""

    features: tuple[float, ...]
    variables: tuple[float, ...] = ()
    action: int


class Materials(Document):
    run: str
    agent: str
    env: EnvSpec
    feature_names: tuple[str, ...]
    surrogates: dict[str, AnySurrogate]
    results: dict[str, PolicyResult]
    drawings: dict[str, str]
    """Each tree as SVG."""
    states: tuple[State, ...]
    has_pictures: bool

    @property
    def fidelities(self) -> dict[str, float]:
        return {name: result.fidelity.mean for name, result in self.results.items() if result.fidelity}

    def describe(self, surrogate: str) -> str:
        """A drawing's text alternative."""
        return " ".join(self.surrogates[surrogate].rules()) if surrogate in self.drawings else ""

    def inputs(self, surrogate: str) -> np.ndarray:
        over_variables = self.surrogates[surrogate].labels.rom is not None
        return np.array([state.variables if over_variables else state.features for state in self.states], np.float32)


def frame_path(study: Path, state: int) -> Path:
    return study / "media" / f"frame-{state}.png"


def clip_path(study: Path, policy: str) -> Path:
    return study / "media" / Path(f"clip-{policy}.mp4").name
