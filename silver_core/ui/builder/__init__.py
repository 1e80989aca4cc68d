"""The Builder page's views, one a file. Each edits the study's `Draft`, and the page alone saves it."""

from collections.abc import Callable

from silver_core.ui.builder import (
    checklist,
    design,
    labels,
    material,
    plan,
    questions,
    recruitment,
    texts,
    trials,
    versions,
)
from silver_core.ui.builder.draft import Draft

VIEWS: dict[str, Callable[[Draft], None]] = {
    labels.CHECKLIST: checklist.show,
    labels.DESIGN: design.show,
    "Explanations": material.show,
    labels.TEXTS: texts.show,
    labels.QUESTIONS: questions.show,
    labels.TRIALS: trials.show,
    labels.RECRUITMENT: recruitment.show,
    labels.PLAN: plan.show,
    labels.VERSIONS: versions.show,
}
