"""Steps that show the researcher's own texts and items."""

from collections.abc import Iterator, Sequence

from silver_core.study.delivery.steps.base import Session, Step
from silver_core.study.design.definition import Condition
from silver_core.study.design.items import Item, pages


def _questionnaire(first: Step, items: Sequence[Item]) -> Iterator[Step]:
    """A step for each page, like `first`."""
    for number, page in enumerate(pages(items), 1):
        step_id = first.id if number == 1 else f"{first.id}/{number}"
        yield first.changed(id=step_id, text=page[0].intro, items=page)


def background(session: Session) -> Iterator[Step]:
    first = Step(id="background", task="background", title="About you")
    return _questionnaire(first, session.definition.background)


def instructions(session: Session) -> Iterator[Step]:
    yield Step(id="instructions", task="instructions", title="Instructions", text=session.definition.texts.instructions)


def condition_items(session: Session, condition: Condition) -> Iterator[Step]:
    first = Step(
        id=f"{condition.name}/questions",
        task="questions",
        title="About this part",
        condition=condition,
        number=session.conditions.index(condition) + 1,
    )
    return _questionnaire(first, session.definition.after_each)


def closing_items(session: Session) -> Iterator[Step]:
    first = Step(id="questions", task="questions", title="Last questions")
    return _questionnaire(first, session.definition.items)
