"""What the Builder calls each setting, and where. Widgets and messages both take their words from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from silver_core.study.design.definition import MOMENTS
from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks import Task, task_kinds
from silver_core.study.design.tasks.records import MOST_TRIALS, Setting
from silver_core.ui.builder.places import DraftRow, Place, at, position
from silver_core.ui.widgets import plain

CHECKLIST, DESIGN, TEXTS, QUESTIONS, TRIALS = "Checklist", "Design", "Texts", "Questions", "Trials"
RECRUITMENT, PLAN, VERSIONS = "Recruitment", "Plan and sample size", "Versions"
CONDITIONS, SCREENING, PRIMARY = ("conditions",), ("screening",), ("analysis", "primary")
LONGEST_TITLE = 42

_LABELS = {
    DESIGN: {
        "conditions": "Conditions",
        "design": "Participants meet",
        "runs": "Runs",
        "run_design": "Agents that participants meet",
        "fully_crossed": "Each participant meets",
        "examples": "Examples to study",
        "pool": "Pool of states",
        "predict": "A state is shown",
        "during_test": "During the test, the screen keeps",
        "trust": "Ask for overall trust in the surrogate",
        "clips": "Rate blinded clips of the agent and the surrogate",
        "teach": "Show the environment and its moves with the instructions",
        "comprehension_check": "Check that the instructions were understood, with two tries",
        "confidence": "Ask for confidence after each prediction or judgement",
        "attention_checks": "Attention checks",
        "tasks": "Tasks",
    },
    TEXTS: {
        "title": "Title",
        "texts.markdown": "The texts are Markdown",
        "texts.consent": "Consent",
        "texts.instructions": "Instructions",
        "texts.debrief": "Debrief",
        "language": "Language code",
        "words": "Language and other words",
    },
    QUESTIONS: MOMENTS,
    TRIALS: {"states": "States", "drawn_for": "States"},
    RECRUITMENT: {
        "quota": "Quota",
        "timeout_minutes": "Timeout (minutes)",
        "hard_cap": "Hard cap: people under way count towards the quota",
        "completion_code": "Completion code",
        "no_consent_code": "No consent",
        "screened_out_code": "Screened out",
        "currency": "Currency",
        "bonus": "Bonus for a right answer",
        "screening": "Screening",
        "comprehension_screens": "Also screen out anyone who fails the comprehension check twice",
        "record_signals": "Record signals of automation, which the plan may exclude on",
        "min_width": "Width (pixels)",
        "min_height": "Height (pixels)",
    },
    PLAN: {
        "analysis.primary": "Primary contrasts",
        "analysis.agents": "Results are about",
        "analysis.exclusions": "Exclusions",
    },
    VERSIONS: {"seed": "The random seed", "hide_score": "Whether the score is hidden"},
}
_OF_A_CONTRAST = {"measure": "Measure", "a": "Of", "b": "Less", "run": "For"}
_OF_A_CRITERION = {"accept": "Answers that pass", "low": "Lowest that passes", "high": "Highest that passes"}
_OF_ONE_ITEM = {"prompt": "Question", "id": "Id", "subscale": "Subscale", "reverse": "Reverse"}
_OF_A_WHOLE_SCALE = {
    "scale": "Name of the scale",
    "kind": "Kind",
    "required": "Required",
    "options": "Options, one a line",
    "values": "Their values",
    "missing": "An option that counts as missing",
    "low": "Lowest",
    "high": "Highest",
    "step": "Step",
    "decimals": "Allow decimals",
    "intro": "Text above it",
}
_OPTIONS = {
    "likert": "Options, one a line, from the lowest. An empty line is a point with no label",
    "slider": "Labels of the two ends, one a line",
}


@dataclass(frozen=True)
class Field:
    """A setting as the page shows it.

    Attributes:
        view: The one that draws it.
        label: Its widget's, or its heading.
        place: That of its widget, which may edit several settings.
        within: The headings and the row that tell it from others with that label.
        is_ours: Whether the label holds nothing that a researcher wrote.
    """

    view: str
    label: str
    place: Place
    within: tuple[str, ...] = ()
    is_ours: bool = True

    @property
    def markdown(self) -> str:
        """The label, for a widget."""
        return self.label if self.is_ours else plain(self.label)

    @property
    def trail(self) -> str:
        """Such as "Design › Conditions › row 2 › Name"."""
        return " › ".join([self.view, *self.within, self.label])

    @property
    def name(self) -> str:
        """Its label, or for a row or a part of one, its list's."""
        if self.view == QUESTIONS:
            return f"Questions {MOMENTS[self.place[0]].lower()}"
        lists = (place for place in (CONDITIONS, SCREENING, PRIMARY) if self.place[: len(place)] == place)
        return next((_FIELDS[place].label for place in lists), self.label)

    def inner(self, label: str, part: str, is_ours: bool = True) -> "Field":
        """A field with this `label`, at a `part` of this one's place."""
        return Field(self.view, label, (*self.place, part), (*self.within, self.label), is_ours)


_FIELDS = {
    tuple(name.split(".")): Field(view, label, tuple(name.split(".")))
    for view, labels in _LABELS.items()
    for name, label in labels.items()
}


def bound_unit(contrast: dict[str, Any]) -> str:
    """What the bound of a `contrast` is typed in."""
    return (
        "points of the scale"
        if contrast["task"] == "rating"
        else "seconds"
        if contrast["measure"] == "time"
        else "points"
    )


def task_settings(kind: type[Task], materials: Materials) -> dict[Place, Setting]:
    """The settings that the Builder offers for this `kind` of task in a study with these `materials`, by place."""
    if kind.flat:
        return {(setting.name,): setting for setting in kind.offered(materials)}
    settings = (Setting("trials", "Trials in each block", 0, 0, MOST_TRIALS), *kind.offered(materials))
    return {("tasks", kind.name, setting.name): setting for setting in settings}


def entries(rows: list[DraftRow]) -> list[list[DraftRow]]:
    """The `rows` of a list of items as they are edited: each scale together, and every other item alone."""
    groups = groupby(rows, lambda row: row.identity if row.get("scale") is None else row["scale"])
    return [list(group) for _, group in groups]


def entry_title(items: list[DraftRow]) -> str:
    """What the outline of questions calls a scale of these `items`, or the one question."""
    first, count = items[0], len(items)
    is_scale = first.get("scale") is not None
    text = f"{first['scale']}: {count} item{'s' * (count > 1)}" if is_scale else first["prompt"].strip() or first["id"]
    return text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 1]}…"


def _of_item(moment: Field, rows: list[DraftRow], identity: str, name: str) -> Field:
    items = next(items for items in entries(rows) if any(item.identity == identity for item in items))
    entry = moment.inner(entry_title(items), items[0].identity, is_ours=False)
    if name in _OF_ONE_ITEM:
        row = [f"row {position(items, identity) + 1}"] * (len(items) > 1)
        place = (*moment.place, identity, name)
        return Field(QUESTIONS, _OF_ONE_ITEM[name], place, (*entry.within, entry.label, *row))
    if name == "options" and items[0]["kind"] in _OPTIONS:
        return entry.inner(_OPTIONS[items[0]["kind"]], name)
    return entry.inner(_OF_A_WHOLE_SCALE[name], name) if name in _OF_A_WHOLE_SCALE else entry


def _of_row(values: dict[str, Any], whole: Field, identity: str, name: str = "") -> Field:
    rows = at(values, whole.place)
    if whole.view == QUESTIONS:
        return _of_item(whole, rows, identity, name)
    index = position(rows, identity)
    row = whole.inner(f"row {index + 1}", identity)
    if whole.place == CONDITIONS and name:
        return row.inner("Name", name) if name == "name" else row.inner("Shows", "explanations")
    if whole.place == PRIMARY and name:
        name = "measure" if name == "task" else name
        return row.inner(_OF_A_CONTRAST.get(name) or f"Bound, in {bound_unit(rows[index])}", name)
    prompts = (item["prompt"] for item in values["background"] if item["id"] == rows[index].get("id"))
    if name in _OF_A_CRITERION and (prompt := next(prompts, None)) is not None:
        return row.inner(f"{_OF_A_CRITERION[name]}: {prompt}", name, is_ours=False)
    return row


def _of_task(materials: Materials, place: Place) -> Field | None:
    for kind in task_kinds().values():
        for own, setting in task_settings(kind, materials).items():
            if place[: len(own)] == own:
                # A text for each run has a box for each.
                run = place[len(own) : len(own) + 1]
                whose = run or ["each agent"] * isinstance(setting.default, Mapping)
                return Field(DESIGN, " ".join([setting.label, *whose]), (*own, *run), (kind.title,), is_ours=False)
    if place[0] == "tasks" and len(place) > 1:
        return Field(DESIGN, f"Ask the {place[1]} task", place[:2], is_ours=False)
    return None


def field_at(values: dict[str, Any], materials: Materials, place: Place) -> Field:
    """The field that edits the setting at `place`, in a draft with these `values` and `materials`."""
    if place in _FIELDS:
        return _FIELDS[place]
    whole = _FIELDS.get(place[:2]) or _FIELDS.get(place[:1])
    if whole and (whole.place in (CONDITIONS, SCREENING, PRIMARY) or whole.view == QUESTIONS):
        return _of_row(values, whole, *place[len(whole.place) :][:2])
    # Only a loaded file can hold a setting that no view offers.
    return _of_task(materials, place) or whole or Field(VERSIONS, "The whole definition", place)
