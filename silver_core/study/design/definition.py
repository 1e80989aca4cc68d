"""Everything that a researcher decides about a study. It is also a TOML file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import tomli_w
from pydantic import Field, StringConstraints, model_validator

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.validation import Location, SettingError, first_repeat, spelled
from silver_core.schema.settings import Seed, merged
from silver_core.study.design.analysis_plan import AnalysisPlan
from silver_core.study.design.arms import crossed, fully_crossed, fully_crossed_rank
from silver_core.study.design.items import MOST_ITEMS, Item, Line, Slug, check_questionnaires
from silver_core.study.design.money import Bonus, Currency
from silver_core.study.design.screening import Criterion, check_screening
from silver_core.study.design.tasks import KINDS, Task
from silver_core.study.design.tasks.records import Subject, TaskValues
from silver_core.study.design.wording import Language, Wording, Words

CompletionCode = Annotated[
    str,
    StringConstraints(strip_whitespace=True),
    spelled(r"[A-Za-z0-9]{0,32}", "give the code alone, of up to 32 letters and digits, and not Prolific's whole link"),
]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]

MOST_RUNS = 8
MOMENTS = {"background": "At the start", "after_each": "After each condition", "items": "At the end"}
"""The lists of a definition that hold questions, and when each is asked."""
CODES = ("completion_code", "no_consent_code", "screened_out_code")
"""Prolific's, one for each way out. Anyone who knew one could claim payment, so nothing that is shared holds them."""
RECRUITMENT = (
    *("quota", "hard_cap", "timeout_minutes", "min_width", "min_height", *CODES),
    *("screening", "comprehension_screens", "currency", "record_signals"),
)
"""The settings that decide who takes part, and leave the conditions and trials as they were."""


class Condition(Frozen):
    name: Slug
    surrogate: str | None = None
    """A surrogate, as a tree or a scoring table."""
    explanations: tuple[str, ...] = Field((), max_length=6)
    """Any explanations, by name. A condition with neither is the control, which is shown nothing."""

    @property
    def shows(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.surrogate, *self.explanations))))


@dataclass(frozen=True)
class Cell:
    """One block of an arm: an explanation of one run's agent."""

    condition: Condition
    run: str | None
    """None in a study of one run, and where the only task spans all the runs."""


class Texts(Frozen):
    consent: Prose
    instructions: Prose
    debrief: Prose
    markdown: bool = False

    @property
    def written(self) -> tuple[str, ...]:
        return self.consent, self.instructions, self.debrief


class Definition(Document):
    RESERVED_NAMES: ClassVar = (
        *("background", "instructions", "comprehension", "attention", "study", "example", "practice", "feedback"),
        *("confidence", "trust", "clips", "questions", "rating", "pretest"),
    )
    """No task may have these, as plans and exports use them where they use a task's."""

    title: Line
    design: Literal["between", "within"] = "between"
    runs: tuple[str, ...] = Field((), max_length=MOST_RUNS)
    """The agents that are studied. Empty for a study of one run."""
    run_design: Literal["between", "within"] = "between"
    fully_crossed: bool = False
    """With both factors within participants, whether each meets every explanation with every agent."""
    trials: int = Field(4, ge=0, le=40)
    """For each condition: what does the surrogate do?"""
    predictions: int = Field(0, ge=0, le=40)
    """For each condition: what does the agent do?"""
    pretest: bool = False
    """Whether as many predictions are made before the explanation is studied."""
    predict: Literal["actions", "moves"] = "actions"
    """With moves, a trial shows the second before it, and offers only what is possible there."""
    during_test: Literal["policy", "everything", "nothing"] = "policy"
    """What stays on screen during predictions: explanations of the whole policy, all that was studied, or nothing."""
    examples: int = Field(0, ge=0, le=24)
    """States to study, with the agent's move, in every condition that shows anything."""
    goal_question: bool = False
    goal_per_example: bool = False
    """Whether it is asked of each example on its own, and not once of them all."""
    goals: dict[str, Line] = Field(default_factory=dict)
    """What each run's agent pursues."""
    other_goals: tuple[Line, ...] = Field((), max_length=8)
    """Further options, which no agent pursues."""
    comparisons: int = Field(0, ge=0, le=28)
    """For each condition: which of two agents scores more?"""
    tasks: dict[Slug, TaskValues] = Field(default_factory=dict, max_length=8)
    """The settings of each further task, such as a plug-in's, by its name."""
    pool: int = Field(0, ge=0, le=160)
    """The fewest states that each task draws from. With 0, everyone in an arm meets the same few."""
    half_right: bool = True
    """Whether prediction states are chosen so that each surrogate is right on half, and not as they come."""
    teach: bool = False
    """Whether the environment is shown and its moves explained, before the first task."""
    hide_score: bool = False
    """Whether pictures and clips leave out the score and the lives. It is chosen when a study is created."""
    practice: int = Field(0, ge=0, le=5)
    confidence: bool = False
    comprehension_check: bool = False
    attention_checks: int = Field(0, ge=0, le=5)
    trust: bool = True
    clips: bool = True
    quota: int = Field(0, ge=0, le=20_000)
    """Completions after which nobody new is admitted; 0 is no limit."""
    hard_cap: Literal["never", "outside-prolific", "always"] = "never"
    """For which newcomers the people under way count towards the quota too."""
    min_width: int = Field(0, ge=0, le=3_840)
    min_height: int = Field(0, ge=0, le=2_160)
    """The smallest browser window that may take part, in CSS pixels."""
    timeout_minutes: int = Field(30, ge=1, le=10_080)
    """Silence after which a place counts as abandoned."""
    completion_code: CompletionCode = ""
    no_consent_code: CompletionCode = ""
    screened_out_code: CompletionCode = ""
    screening: tuple[Criterion, ...] = Field((), max_length=MOST_ITEMS)
    """What the opening questions must be answered with, for someone to go on."""
    comprehension_screens: bool = False
    """Whether failing the comprehension check twice ends the session."""
    currency: Currency = "GBP"
    bonus: Bonus = 0.0
    """For each right answer in a scored trial."""
    record_signals: bool = False
    """Whether the page counts signs of automation. The consent form then says so."""
    seed: Seed = 0
    language: Language = "en"
    words: Words = Field(default_factory=dict)
    """What participants read in place of each English phrase."""
    texts: Texts
    conditions: tuple[Condition, ...] = Field(min_length=1, max_length=8)
    background: tuple[Item, ...] = Field((), max_length=MOST_ITEMS)
    after_each: tuple[Item, ...] = Field((), max_length=MOST_ITEMS)
    """Asked after each condition, a control too."""
    items: tuple[Item, ...] = Field((), max_length=MOST_ITEMS)
    analysis: AnalysisPlan = AnalysisPlan()
    states: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """The states chosen for each list of trials. Lists that are missing or short are filled in."""
    drawn_for: dict[str, str] = Field(default_factory=dict)
    """For each list, a digest of the design that it was drawn for and of its states. Another design redraws it."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        names = [condition.name for condition in self.conditions]
        if (repeat := first_repeat(names)) is not None:
            raise SettingError("give each condition its own name", ("conditions", repeat, "name"))
        check_questionnaires({moment: getattr(self, moment) for moment in MOMENTS})
        if not self.asks_everyone and not all(self.tests("surrogate") and c.shows for c in self.conditions):
            raise SettingError(
                "a condition would have no trials; a control can only predict, so set predictions above 0",
                ("predictions",),
                "must be above 0, or a condition would have no trials. One that shows nothing can only predict",
            )
        if self.design == "within" and len(names) < 2:
            raise SettingError("a within-participant design needs at least two conditions", ("design",))
        return self

    @model_validator(mode="after")
    def _tasks_have_what_they_need(self) -> Self:
        if len(set(self.runs)) < len(self.runs):
            raise ValueError("list each run once")
        if self.run_design == "within" and len(self.runs) < 2:
            raise SettingError(
                "agents within participants need at least two runs",
                ("run_design",),
                "meeting every agent needs at least two under “Runs”",
            )
        if taken := set(self.tasks) & {*self.RESERVED_NAMES, *(kind.name for kind in KINDS if kind.flat)}:
            raise ValueError(f"no table under tasks may be called {taken.pop()}")
        for kind in KINDS:
            kind(self).check()
        return self

    @model_validator(mode="after")
    def _plan_fits_the_design(self) -> Self:
        self.analysis.check(self, self.asked)
        return self

    @model_validator(mode="after")
    def _ways_out_can_work(self) -> Self:
        check_screening(self.screening, self.background)
        given = [name for name in CODES if getattr(self, name)]
        if (repeat := first_repeat([getattr(self, name).casefold() for name in given])) is not None:
            message = "give each way out a code of its own, or Prolific cannot tell them apart"
            raise SettingError(message, (given[repeat],))
        return self

    @property
    def screens(self) -> bool:
        """Whether anyone can be screened out."""
        return bool(self.screening) or (self.comprehension_check and self.comprehension_screens)

    def without_codes(self) -> Self:
        """For a copy, or for others to read."""
        return self.changed(**dict.fromkeys(CODES, ""))

    @property
    def asked(self) -> list[Task]:
        """Its tasks, in the order in which they are met. `Version.asked` knows more of a plug-in's."""
        tasks = {kind.name: kind(self) for kind in KINDS}
        tasks |= {name: Task.stand_in(self, name) for name in self.tasks if name not in tasks}
        return [task for task in tasks.values() if task.has_steps]

    def tests(self, *subjects: Subject) -> bool:
        """Whether it has scored trials about any of these."""
        return any(task.count and task.subject in subjects for task in self.asked)

    @property
    def asks_everyone(self) -> bool:
        """Whether there is a task that needs no surrogate to follow."""
        return self.tests("state", "agent", "pair")

    @property
    def shown(self) -> tuple[str, ...]:
        """Every explanation that any condition shows."""
        return tuple(dict.fromkeys(name for condition in self.conditions for name in condition.shows))

    def where_shown(self, name: str) -> Location:
        """The setting that asks for the explanation of this `name`: a condition's, or else a task's."""
        places: list[Location] = [
            *(("conditions", index, "explanations") for index, one in enumerate(self.conditions) if name in one.shows),
            *(("tasks", task.name) for task in self.asked if name in task.shown_of_copies),
        ]
        return places[0]

    @property
    def shown_of_copies(self) -> tuple[str, ...]:
        """Every explanation that is shown of an agent's flawed copies. None, unless a task is about those."""
        always = [name for task in self.asked for name in task.shown_of_copies]
        return tuple(dict.fromkeys([*always, *self.shown])) if always else ()

    @property
    def questions(self) -> tuple[Item, ...]:
        """All of the researcher's own items."""
        return self.background + self.after_each + self.items

    @property
    def wording(self) -> Wording:
        return Wording(self.language, self.words)

    @property
    def blocks(self) -> int:
        """How many conditions each participant meets."""
        return len(self.conditions) if self.design == "within" else 1

    @property
    def is_fully_crossed(self) -> bool:
        return self.fully_crossed and self.design == self.run_design == "within"

    @cached_property
    def layouts(self) -> list[tuple[Cell, ...]]:
        """What a participant can be assigned to: for each arm, its blocks in order."""
        one_at_a_time = self.tests("surrogate", "state", "agent")
        runs: tuple[str | None, ...] = self.runs if self.runs and one_at_a_time else (None,)
        if self.is_fully_crossed:
            arms = fully_crossed(len(self.conditions), len(runs))
        else:
            arms = crossed(len(self.conditions), self.design == "within", len(runs), self.run_design == "within")
        return [tuple(Cell(self.conditions[condition], runs[run]) for condition, run in arm) for arm in arms]

    def stimulus_rank(self, arm: int, rank: int) -> int:
        """How far along the stimulus sets someone starts, who joined this `arm` after `rank` others."""
        if not self.pool:
            return 0
        return fully_crossed_rank(len(self.conditions), len(self.runs), arm, rank) if self.is_fully_crossed else rank

    def arms(self) -> list[tuple[Condition, ...]]:
        """The conditions of each arm's blocks. Arms that differ only in their runs look alike here."""
        return [tuple(cell.condition for cell in cells) for cells in self.layouts]

    def label(self, condition: Condition, run: str | None) -> str:
        """The name of a block. It names the run only in a study of several."""
        return f"{condition.name}@{run}" if run and len(self.runs) > 1 else condition.name

    def within_run(self, run: str, name: str) -> str:
        """The name of one run's stimulus or list of states, which likewise names the run only among several."""
        return f"{run}/{name}" if len(self.runs) > 1 else name

    def arm_name(self, arm: int) -> str:
        return ", then ".join(self.label(cell.condition, cell.run) for cell in self.layouts[arm])

    def differences(self, other: "Definition") -> list[str]:
        """The names of the settings in which the two differ."""
        settings = (name for name in Definition.model_fields if name != "drawn_for")
        return [name for name in settings if getattr(self, name) != getattr(other, name)]

    def overlaid(self, settings: dict[str, Any], path: Path) -> Self:
        """With the settings from a file in place of its own."""
        return self.parse(merged(self.model_dump(), self.typed(settings, path)), path.name)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True), multiline_strings=True)
