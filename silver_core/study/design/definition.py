"""Everything that a researcher decides about a study. It is also a TOML file."""

from math import comb
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, StringConstraints, model_validator

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.validation import spelled
from silver_core.schema.settings import Seed, merged
from silver_core.study.design.items import MOST_ITEMS, Item, Line, Slug, check_questionnaires
from silver_core.study.design.wording import Language, Wording, Words

CompletionCode = Annotated[
    str,
    StringConstraints(strip_whitespace=True),
    spelled(r"[A-Za-z0-9]{0,32}", "give the code alone, of up to 32 letters and digits, and not Prolific's whole link"),
]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]

MOMENTS = {"background": "At the start", "after_each": "After each condition", "items": "At the end"}
"""The lists of a definition that hold questions, and when each is asked."""


class Condition(Frozen):
    name: Slug
    surrogate: str | None = None
    """None is the control, which sees no explanation."""


class Texts(Frozen):
    consent: Prose
    instructions: Prose
    debrief: Prose
    markdown: bool = False

    @property
    def written(self) -> tuple[str, ...]:
        return self.consent, self.instructions, self.debrief


class Definition(Document):
    title: Line
    design: Literal["between", "within"] = "between"
    trials: int = Field(4, ge=0, le=40)
    """For each condition: what does the surrogate do?"""
    predictions: int = Field(0, ge=0, le=40)
    """For each condition: what does the agent do?"""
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
    states: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """The states chosen for each list of trials. Lists that are missing or short are filled in."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        names = [condition.name for condition in self.conditions]
        if len(set(names)) < len(names):
            raise ValueError("give each condition its own name")
        check_questionnaires([self.background, self.after_each, self.items])
        if not self.predictions and not all(self.trials and c.surrogate for c in self.conditions):
            raise ValueError("a condition would have no trials; a control can only predict, so set predictions above 0")
        if self.design == "within" and len(names) < 2:
            raise ValueError("a within-participant design needs at least two conditions")
        return self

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
    def contrasts(self) -> int:
        """How many tests the analysis makes: accuracy and time in each task, and trust, for each pair."""
        explained = comb(sum(condition.surrogate is not None for condition in self.conditions), 2)
        return explained * (2 * bool(self.trials) + self.trust) + 2 * bool(self.predictions) * comb(
            len(self.conditions), 2
        )

    def arms(self) -> list[tuple[Condition, ...]]:
        """What a participant can be assigned to: one condition, or a row of Williams's balanced Latin square."""
        n = len(self.conditions)
        first = [(i + 1) // 2 if i % 2 else -(i // 2) % n for i in range(self.blocks)]
        rows = [tuple(self.conditions[(index + shift) % n] for index in first) for shift in range(n)]
        return rows + [row[::-1] for row in rows] if self.design == "within" and n % 2 else rows

    def overlaid(self, settings: dict[str, Any], path: Path) -> Self:
        """With the settings from a file in place of its own."""
        return self.parse(merged(self.model_dump(), self.typed(settings, path)), path.name)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True), multiline_strings=True)
