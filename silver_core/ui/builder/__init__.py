"""The Builder page's views, one a file. Each edits the study's `Draft`, and the page alone saves it."""

from collections.abc import Callable

from silver_core.ui.builder import design, material, plan, questions, recruitment, texts, trials, versions
from silver_core.ui.builder.draft import Draft

VIEWS: dict[str, Callable[[Draft], None]] = {
    "Design": design.show,
    "Explanations": material.show,
    "Texts": texts.show,
    "Questions": questions.show,
    "Trials": trials.show,
    "Recruitment": recruitment.show,
    "Plan and sample size": plan.show,
    "Versions": versions.show,
}
