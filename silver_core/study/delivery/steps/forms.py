"""Steps that show the researcher's own texts and items."""

from collections.abc import Iterator

from silver_core.study.delivery.steps.base import Session, Step


def background(session: Session) -> Iterator[Step]:
    if session.definition.background:
        yield Step(id="background", task="background", title="About you", items=session.definition.background)


def instructions(session: Session) -> Iterator[Step]:
    yield Step(id="instructions", task="instructions", title="Instructions", text=session.definition.texts.instructions)


def closing_items(session: Session) -> Iterator[Step]:
    if session.definition.items:
        yield Step(id="questions", task="questions", title="Last questions", items=session.definition.items)
