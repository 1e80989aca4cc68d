"""Steps that show the researcher's own texts and items."""

from collections.abc import Iterator

from silver_core.study.delivery.steps.base import Session, Step


def background(session: Session) -> Iterator[Step]:
    if session.definition.background:
        yield Step("background", "background", "About you", items=session.definition.background)


def instructions(session: Session) -> Iterator[Step]:
    yield Step("instructions", "instructions", "Instructions", session.definition.texts.instructions)


def closing_items(session: Session) -> Iterator[Step]:
    if session.definition.items:
        yield Step("questions", "questions", "Last questions", items=session.definition.items)
