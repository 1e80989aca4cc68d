"""What the browser is sent. Nothing here holds an answer key, a condition's name or which clip is the agent."""

import base64
from typing import Any

from silver_core.study.delivery.steps import Step
from silver_core.study.design.materials import frame_path
from silver_core.study.design.trials import Version
from silver_core.study.study import Study

Screen = dict[str, Any]
PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="

NOTICES = {
    "draft": ("This study has not opened yet", "Thank you for your interest. Please try again later."),
    "closed": ("This study has closed", "Thank you for your interest. It no longer takes new participants."),
    "full": ("This study is full", "Thank you for your interest. All its places have been taken."),
    "elsewhere": (
        "You have already started this study",
        "Please continue in the browser where you began, or ask the researcher who invited you.",
    ),
    "declined": ("Thank you anyway", "Nothing about you has been stored. You can close this page."),
    "withdrawn": ("You have withdrawn", "Your answers have been erased. You can close this page."),
}


def notice(reason: str) -> Screen:
    title, text = NOTICES[reason]
    return {"screen": "notice", "title": title, "text": text}


def consent(version: Version) -> Screen:
    definition = version.definition
    return {
        "screen": "consent",
        "title": definition.title,
        "text": definition.texts.consent,
        "version": version.consent_version,
    }


def debrief(version: Version) -> Screen:
    code = version.definition.completion_code
    exit_link = {"code": code, "exit": PROLIFIC_EXIT + code} if code else {}
    return {"screen": "end", "title": "Thank you", "text": version.definition.texts.debrief, "progress": 1, **exit_link}


def of_step(study: Study, step: Step, position: int, total: int) -> Screen:
    screen: Screen = {"screen": step.screen, "title": step.title, "text": step.text, "position": position}
    screen |= {"progress": position / total, "items": [item.model_dump() for item in step.items]}
    if step.trial and step.condition:
        screen["worksheet"] = step.trial.worksheet.model_dump() if step.trial.worksheet else None
        if name := step.condition.surrogate:
            screen |= {"drawing": study.materials.drawings.get(name), "description": study.materials.describe(name)}
        if study.materials.has_pictures:
            picture = base64.b64encode(frame_path(study.folder, step.trial.state).read_bytes()).decode()
            screen["frame"] = f"data:image/png;base64,{picture}"
    return screen
