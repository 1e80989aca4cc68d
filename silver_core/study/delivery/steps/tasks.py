"""A block's tasks in order, with the questions of confidence and the attention checks among them."""

from collections.abc import Iterator

from silver_core.study.delivery.steps import teaching
from silver_core.study.delivery.steps.base import Step
from silver_core.study.delivery.steps.checks import attention
from silver_core.study.delivery.steps.parts import Part
from silver_core.study.design.definition import Item
from silver_core.study.design.tasks.base import PRACTICE

CONFIDENCE = Item(
    id="confidence",
    kind="likert",
    prompt="How sure are you of that answer?",
    options=("Guessing", "Slightly sure", "Fairly sure", "Very sure", "Certain"),
)


def _confidence(step: Step) -> Step:
    return Step(
        id=f"{step.id}/confidence",
        task="confidence",
        title=step.title,
        items=(CONFIDENCE,),
        condition=step.condition,
        run=step.run,
        number=step.number,
    )


def tasks(part: Part) -> Iterator[Step]:
    """A condition's attention checks are spread evenly before the scored trials of its last block."""
    asked = part.session.version.asked
    steps = [
        *(step for task in asked for step in task.steps_before(part)),
        *teaching.studying(part),
        *(step for task in asked for step in task.steps(part)),
    ]
    judged = [task.name for task in asked if task.subject != "surrogate"]
    scored = [step.id for step in steps if step.scoring and step.task != PRACTICE]
    checks = part.definition.attention_checks if part.ends_condition else 0
    places = [scored[(check + 1) * len(scored) // (checks + 1)] for check in range(checks)]
    for step in steps:
        yield from (attention(part, check) for check, place in enumerate(places) if place == step.id)
        yield step
        if part.definition.confidence and step.task in judged:
            yield _confidence(step)
