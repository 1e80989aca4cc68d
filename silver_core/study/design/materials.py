"""A study's own copy of all that it needs from a run, so that deleting the run cannot damage it."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.names import PlainName, plain
from silver_core.runs.records import PolicyResult
from silver_core.schema.cards import EnvSpec
from silver_core.surrogates import AnySurrogate


class State(Frozen):
    """A state that the agent visited in a held-out game."""

    features: tuple[float, ...]
    action: int


def _give_each_model_its_readings(values: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept one list of game variables a state, in the order of the tree that read them."""
    variables = [state.get("variables", []) for state in values["states"]]
    readers = [name for name, surrogate in values["surrogates"].items() if surrogate["labels"].get("rom")]
    states = [{key: value for key, value in state.items() if key != "variables"} for state in values["states"]]
    return values | {"states": states, "readings": dict.fromkeys(readers, variables)}


class Materials(Document):
    UPGRADES: ClassVar = (_give_each_model_its_readings,)

    run: str
    agent: str
    env: EnvSpec
    feature_names: tuple[str, ...]
    surrogates: dict[PlainName, AnySurrogate]
    results: dict[str, PolicyResult]
    drawings: dict[str, str]
    """Each tree as SVG."""
    states: tuple[State, ...]
    readings: dict[str, tuple[tuple[float, ...], ...]] = Field(default_factory=dict)
    """For each surrogate that does not read the features, its own columns in each state."""
    has_pictures: bool

    @property
    def fidelities(self) -> dict[str, float]:
        return {name: result.fidelity.mean for name, result in self.results.items() if result.fidelity}

    def describe(self, surrogate: str) -> str:
        """A drawing's text alternative."""
        return " ".join(self.surrogates[surrogate].rules()) if surrogate in self.drawings else ""

    def inputs(self, surrogate: str) -> np.ndarray:
        return np.array(self.readings.get(surrogate) or [state.features for state in self.states], np.float32)


def frame_path(study: Path, state: int) -> Path:
    return study / "media" / f"frame-{state}.png"


def clip_path(study: Path, policy: str) -> Path:
    return study / "media" / plain(f"clip-{policy}.mp4")
