"""The order of a study. A new step is a new file, and an entry in one of these lists."""

from silver_core.study.delivery.steps import checks, forms, tasks, trust
from silver_core.study.delivery.steps.base import Session, Step

OPENING = [forms.background, forms.instructions, checks.comprehension]
EACH_CONDITION = [tasks.trials, trust.overall_trust, trust.paired_clips, forms.condition_items]
CLOSING = [forms.closing_items]


def plan(session: Session) -> list[Step]:
    """Every step between consent and the debrief. It is made once, at consent, and stored."""
    return [
        *(step for build in OPENING for step in build(session)),
        *(step for condition in session.conditions for build in EACH_CONDITION for step in build(session, condition)),
        *(step for build in CLOSING for step in build(session)),
    ]
