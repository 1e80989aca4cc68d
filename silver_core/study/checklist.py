"""What a researcher should have done before opening a study, read from the study itself. None of it is enforced."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from silver_core.files.frozen import digest
from silver_core.files.validation import Location
from silver_core.phrasing import counted, listed
from silver_core.study.design.consent import added_to_consent
from silver_core.study.design.definition import CODES, Definition
from silver_core.study.study import Study

MARKS = "checklist"
"""A folder of empty files, one for each thing that was done and that the definition cannot show."""
_WITHOUT_PROLIFIC = "without-prolific"
_CONTACT = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+|\+\d(?:[ ().-]{0,2}\d){6,14}")
"""Without its +, a phone number could not be told from the number of an ethics approval."""
_UNSEEN = {"analysis", "quota", "hard_cap", "timeout_minutes", "currency", "states", "drawn_for", *CODES}
"""The settings that can change without calling for another preview."""
MOST_NAMED = 3


@dataclass(frozen=True)
class Check:
    """One item of the checklist.

    Attributes:
        name: Tells it from the others.
        title: What to do.
        why: What goes wrong otherwise.
        is_done: Whether it is ticked.
        state: What the study has, or lacks.
        at: The setting that ticks it. Empty where none does.
    """

    name: str
    title: str
    why: str
    is_done: bool
    state: str
    at: Location = ()


def _mark(path: Path) -> None:
    # A study on a read-only disk can still be previewed.
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.touch()


def _preview_marks(study: Study, definition: Definition) -> list[Path]:
    seen = digest(definition.model_dump(mode="json", exclude=_UNSEEN), added_to_consent(definition))
    return [study.folder / MARKS / f"previewed-{seen}-{arm}" for arm in range(len(definition.layouts))]


def note_preview(study: Study, arm: int) -> None:
    """Remember that this `arm` of the latest version was previewed, while `study` is a draft."""
    if study.status == "draft":
        marks = _preview_marks(study, study.version().definition)
        _mark(marks[arm % len(marks)])


def arms_to_preview(study: Study, definition: Definition) -> list[int]:
    """The arms of `definition` that nobody has previewed in `study`, as they are now."""
    return [arm for arm, mark in enumerate(_preview_marks(study, definition)) if not mark.exists()]


def is_without_prolific(study: Study) -> bool:
    """Whether the researcher has said that `study` recruits in another way."""
    return (study.folder / MARKS / _WITHOUT_PROLIFIC).exists()


def set_without_prolific(study: Study, without: bool) -> None:
    """Remember whether `study` recruits `without` Prolific, and so needs no completion code."""
    if without:
        _mark(study.folder / MARKS / _WITHOUT_PROLIFIC)
    else:
        (study.folder / MARKS / _WITHOUT_PROLIFIC).unlink(missing_ok=True)


def _contact(definition: Definition) -> Check:
    found = _CONTACT.search(definition.texts.consent)
    return Check(
        "contact",
        "Put your contact details in the consent",
        "People must be able to ask questions, and to have their answers erased. Add your ethics approval too.",
        bool(found),
        f"It gives {found[0]}." if found else "It has no email address yet.",
        ("texts", "consent"),
    )


def _preview(study: Study, definition: Definition) -> Check:
    left, arms = arms_to_preview(study, definition), len(definition.layouts)
    if len(left) == arms:
        is_outdated = any((study.folder / MARKS).glob("previewed-*"))
        state = "It has been edited since the last preview." if is_outdated else "Nobody has previewed it."
    elif left:
        names = listed([definition.arm_name(arm) for arm in left], " or ", most=MOST_NAMED)
        state = f"You have opened {arms - len(left)} of its {arms} arms, but not {names}."
    else:
        state = "You have opened its preview." if arms == 1 else f"You have opened all {arms} arms."
    why = "A mistake that is found after opening splits the answers between two versions."
    return Check("preview", "Go through it as a participant", why, len(left) < arms, state)


def _plan(definition: Definition) -> Check:
    count = len(definition.analysis.primary)
    return Check(
        "plan",
        "Plan the analysis",
        "Name the comparison that the study is for. Without one, every result is reported as exploratory.",
        count > 0,
        f"It has {counted(count, 'primary contrast') if count else 'no primary contrast'}.",
        ("analysis", "primary"),
    )


def _code(study: Study, definition: Definition) -> Check:
    code, is_needless = definition.completion_code, is_without_prolific(study)
    return Check(
        "code",
        "Enter the completion code",
        "Prolific gives you one when you set the study up there. People need it to be paid.",
        bool(code) or is_needless,
        f"It is {code}." if code else "None is needed." if is_needless else "It has none.",
        ("completion_code",),
    )


def checklist(study: Study, definition: Definition | None = None) -> list[Check]:
    """The items, in order, for the saved version of `study`, or for a `definition` that is about to be saved."""
    definition = definition or study.version().definition
    return [_contact(definition), _preview(study, definition), _plan(definition), _code(study, definition)]
