"""What the browser is sent outside the steps: notices, consent and the debrief."""

from typing import Any

from silver_core.files.frozen import Frozen
from silver_core.study.design.trials import Version

PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="

NOTICES = {
    "draft": ("This study has not opened yet", "Thank you for your interest. Please try again later."),
    "closed": ("This study has closed", "Thank you for your interest. It no longer takes new participants."),
    "full": ("This study is full", "Thank you for your interest. All its places have been taken."),
    "taken": (
        "This study is full",
        "Thank you for your interest. Others are using the last places. One may come free if you try again later.",
    ),
    "elsewhere": (
        "You have already started this study",
        "Please continue in the browser where you began, or ask the researcher who invited you.",
    ),
    "declined": ("Thank you anyway", "Nothing about you has been stored. You can close this page."),
    "withdrawn": ("You have withdrawn", "Your answers have been erased. You can close this page."),
}
RETURN_SUBMISSION = (
    "Please go back to Prolific and return your submission, so that your place is freed. "
    "A returned submission does not count against you."
)


class Screen(Frozen):
    """Something for the page to draw. A subclass adds what its kind needs."""

    screen: str
    """The name of the page's function that draws it."""
    title: str
    text: str = ""
    participant: str | None = None
    """Whom it is for. The tab names them in each later request."""

    def sent(self) -> dict[str, Any]:
        """As JSON. A field that was never set, and holds nothing, is left out."""
        values = self.model_dump(mode="json")
        return {name: value for name, value in values.items() if value is not None or name in self.model_fields_set}


class Notice(Screen):
    screen: str = "notice"
    reason: str


class ConsentScreen(Screen):
    screen: str = "consent"
    version: str


class Debrief(Screen):
    screen: str = "end"
    progress: float = 1
    code: str | None = None
    exit: str | None = None


def notice(reason: str, from_prolific: bool = False) -> Notice:
    title, text = NOTICES[reason]
    if from_prolific and reason != "elsewhere":
        text += f"\n\n{RETURN_SUBMISSION}"
    return Notice(title=title, text=text, reason=reason)


def consent(version: Version) -> ConsentScreen:
    definition = version.definition
    return ConsentScreen(title=definition.title, text=definition.texts.consent, version=version.consent_version)


def debrief(version: Version, code: str) -> Debrief:
    screen = Debrief(title="Thank you", text=version.definition.texts.debrief)
    return screen.model_copy(update={"code": code, "exit": PROLIFIC_EXIT + code}) if code else screen
