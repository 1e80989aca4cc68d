"""A study's own copy of all that it needs from a run, so that deleting the run cannot damage it."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from pydantic import Field, JsonValue

from silver_core.concepts import Move
from silver_core.errors import unknown
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.names import PlainName, plain
from silver_core.files.validation import Location, SettingError
from silver_core.runs.records import PolicyResult
from silver_core.runs.surrogate_labels import in_order, surrogate_label
from silver_core.schema.cards import EnvSpec, Estimate
from silver_core.study.design.explanations import EXAMPLES_ONLY, StudyExplanation, of_surrogate
from silver_core.study.design.worksheets import Worksheet, values_sheet
from silver_core.surrogates import AnySurrogate, Tree

EXAMPLES = "examples"
"""The name of the control that studies the examples with no explanation."""
SCENE_FRAMES = 6
OBSERVATIONS = "observations.npz"
"""What the agent was given in each example, for researchers who make explanations of their own."""

Pictures = Literal["examples", "frames", "scenes"]
"""How much is drawn: the examples' scenes; every state's frame as well; or every state's scene."""


class NotPrepared(SettingError):
    """A definition needs something that the study's runs can give, and that a job has yet to make."""

    def __init__(self, what: str, at: Location) -> None:
        remedy = "Press Prepare under Explanations in the Builder, or run `silver study prepare`."
        in_form = "this needs material from the run that has not been prepared yet"
        super().__init__(f"{what} must be prepared first. {remedy}", at, in_form)


class State(Frozen):
    """A state that the agent visited in a held-out episode."""

    features: tuple[float, ...]
    action: int
    observations: tuple[float, ...] = ()
    """What the agent was given, where its features are something else."""
    row: int | None = None
    """Where it lies in the run's held-out episodes."""
    use: Literal["sample", "outcome", "example"] = "sample"
    """Drawn at random; added for a surrogate's rare leaf or action; or kept for people to study, and never tested."""
    decision: bool = True
    near_duplicate: bool = False
    """Whether it all but repeats an example or another of the study's states. Such a state is used last."""
    moves: tuple[int, ...] = ()
    """The move that each action makes here."""
    possible: tuple[int, ...] = ()
    """The moves that can be chosen here."""
    trail: tuple[tuple[float, float], ...] = ()
    """Where the player was in the second before, and is now, as shares of the frame's width and height."""
    habits: dict[str, int] = Field(default_factory=dict)
    """The move of each baseline, such as "keep going"."""


class EnvironmentWords(Frozen):
    """The environment in a person's words, from its concepts."""

    goal: str
    figure: str
    decision: str
    moves: tuple[Move, ...]
    measures: dict[str, str] = Field(default_factory=dict)
    """What each concept means, where its name does not say."""


class Footage(Frozen):
    """One of the study's clips."""

    file: PlainName
    note: str = ""
    """What to tell the viewer, such as that the episode was lost."""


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

    prefix: PlainName | None = None
    """What the names of its media start with, in a study of several runs."""
    source: str = ""
    """A fingerprint of the run's held-out episodes, by which the run is known again."""
    agent_return: Estimate | None = None
    best_possible_fidelity: float | None = None
    """For an agent that samples, how often it takes its likeliest action."""
    goal: str = ""
    """What the agent was written to pursue, where that is known."""
    game: EnvironmentWords | None = None
    pictures: Pictures = "frames"
    demonstration: Footage | None = None
    """An episode played at random, which teaches the environment and tells nothing of any agent."""
    stored: dict[str, StudyExplanation] = Field(default_factory=dict)
    """The explanations that are not surrogates."""
    unprepared: dict[str, str] = Field(default_factory=dict)
    """The titles of those that the run could give, and that a job has yet to make."""
    prepared: dict[str, JsonValue] = Field(default_factory=dict)
    """What each task's `prepare` gave, by the task's name."""
    clips: dict[str, tuple[Footage, ...]] = Field(default_factory=dict)
    """For each policy, the openings of its first evaluation episodes."""
    hides_score: bool = False
    """Whether its pictures and clips were drawn without the score and the lives."""
    copies: dict[PlainName, "Materials"] = Field(default_factory=dict)
    """Those of the agent's flawed copies, by name. Each holds examples and explanations alone."""
    extents: dict[str, tuple[int, int]] = Field(default_factory=dict)
    """In a copy's: for each explanation, how many blocks it has, and about how many letters."""
    others: tuple["Materials", ...] = ()
    """Those of the study's further runs."""

    @property
    def runs(self) -> dict[str, "Materials"]:
        return {materials.run: materials for materials in (self, *self.others)}

    def of(self, run: str | None) -> "Materials":
        """Those of one of the study's runs. None is the first."""
        if run is not None and run not in self.runs:
            raise unknown("run in this study", run, self.runs)
        return self.runs[run or self.run]

    @property
    def fidelities(self) -> dict[str, float]:
        return {name: result.fidelity.mean for name, result in self.results.items() if result.fidelity}

    @property
    def trees(self) -> dict[str, Tree]:
        return Tree.among(self.surrogates)

    @property
    def examples(self) -> list[int]:
        return [index for index, state in enumerate(self.states) if state.use == "example"]

    def describe(self, surrogate: str) -> str:
        """A drawing's text alternative."""
        return " ".join(self.surrogates[surrogate].rules()) if surrogate in self.drawings else ""

    @cached_property
    def _inputs(self) -> dict[str, np.ndarray]:
        features = np.array([state.features for state in self.states], np.float32)
        own = {name: np.array(rows, np.float32) for name, rows in self.readings.items()}
        return dict.fromkeys(self.surrogates, features) | own

    def inputs(self, surrogate: str) -> np.ndarray:
        return self._inputs[surrogate]

    @cached_property
    def explanations(self) -> dict[str, StudyExplanation]:
        """Every explanation that a condition can show, by name."""
        explanations: dict[str, StudyExplanation] = {}
        for name in in_order({name: self.results[name] for name in self.surrogates}):
            title = partial(surrogate_label, name, self.surrogates[name], self.results[name], self.env)
            explanations |= of_surrogate(name, self.surrogates[name], self.inputs(name), title)
        return explanations | self.stored | ({EXAMPLES: EXAMPLES_ONLY} if self.examples else {})

    @property
    def offered(self) -> dict[str, str]:
        """The title of each explanation that every run in the study has, or could be made to have."""
        whose = f" (in {self.run})" if self.others else ""  # a surrogate's title gives its figures in one run
        titles = {name: one.label.title + whose * bool(one.model) for name, one in self.explanations.items()}
        titles |= self.unprepared
        return {name: title for name, title in titles.items() if all(name in own.offered for own in self.others)}

    def explanation(self, name: str) -> StudyExplanation:
        if name not in self.explanations:
            remedy = "If the run or a plug-in has gained it since the study was made, run `silver study prepare`."
            raise unknown(f"surrogate or explanation of {self.run} in this study", name, self.explanations, remedy)
        return self.explanations[name]

    def followed(self, shows: Sequence[str]) -> str | None:
        """Of a condition's explanations, the first that shows a surrogate. Inference and trust are about that one."""
        return next((name for name in shows if self.explanation(name).model), None)

    def models(self, shows: Sequence[str]) -> list[str]:
        """The surrogates that these explanations show."""
        return list(dict.fromkeys(model for name in shows if (model := self.explanation(name).model)))

    def with_rules(self, shows: Sequence[str]) -> list[str]:
        """Those of a condition's explanations from which a perfect reader can take an answer."""
        return [name for name in shows if self.explanation(name).actions]

    def speaks_of_moves(self, name: str) -> bool:
        """Whether a surrogate's explanation names moves, such as "left", and not actions."""
        return self.surrogates[str(self.explanation(name).model)].names_moves

    @cached_property
    def _path_lengths(self) -> dict[str, np.ndarray]:
        depths = {name: np.array([len(path) - 1 for path in tree.paths()]) for name, tree in self.trees.items()}
        return {name: depths[name][tree.leaf_of(self.inputs(name))] for name, tree in self.trees.items()}

    def path_length(self, surrogate: str, state: int) -> int | None:
        """How many questions a tree asks of a state."""
        return int(self._path_lengths[surrogate][state]) if surrogate in self._path_lengths else None

    def plain_sheet(self, state: int) -> Worksheet | None:
        """The observations, for someone with no model. Where they are pictures, the scene shows them."""
        here = self.states[state]
        if here.observations:
            return values_sheet(self.env.observation_names, here.observations)
        return None if self.env.pixels else values_sheet(self.feature_names, here.features)

    def media(self, name: str) -> str:
        """The name in the study's `media` folder of one of this run's files."""
        return plain(f"{self.prefix}-{name}" if self.prefix else name)

    def frame(self, state: int) -> str:
        return self.media(f"frame-{state}.png")

    def scene(self, state: int) -> str:
        """The second before a state and then the state itself, as `SCENE_FRAMES` frames in a row."""
        return self.media(f"scene-{state}.png")

    def is_drawn_to(self, level: Pictures) -> bool:
        levels = get_args(Pictures)
        return levels.index(self.pictures) >= levels.index(level)

    def has_scene(self, state: int) -> bool:
        return self.pictures == "scenes" or self.states[state].use == "example"

    def clips_of(self, policy: str) -> tuple[Footage, ...]:
        if policy in self.clips or self.source:
            return self.clips.get(policy, ())
        return (Footage(file=plain(f"clip-{policy}.mp4")),)


def clip_path(study: Path, policy: str) -> Path:
    """Of the first episode in the study's first run."""
    return study / "media" / plain(f"clip-{policy}.mp4")
