"""Trust: one overall rating of the surrogate, and blinded ratings of paired clips."""

from collections.abc import Iterator

from silver_core.runs.run import AGENT
from silver_core.study.delivery.steps.base import Session, Step
from silver_core.study.design.definition import Condition, Item

TRUST_LEVELS = (
    "Very Low Trust: I would never rely on its decisions",
    "Low Trust: its decisions often seem unreliable to me",
    "Neutral: some of its decisions make sense, and some do not",
    "High Trust: I am mostly, but not wholly, confident in its decisions",
    "Very High Trust: I would rely on its decisions completely",
)


def overall_trust(session: Session, condition: Condition) -> Iterator[Step]:
    if session.definition.trust and condition.surrogate:
        prompt = f"Overall, how much do you trust the {session.model_name(condition)}'s decisions?"
        item = Item(id="trust", kind="likert", prompt=prompt, options=TRUST_LEVELS)
        yield Step(id=f"{condition.name}/trust", task="trust", title="Your trust", items=(item,), condition=condition)


def paired_clips(session: Session, condition: Condition) -> Iterator[Step]:
    if not (session.definition.clips and condition.surrogate):
        return
    policies = [(AGENT, condition.surrogate)[side] for side in session.order(f"{condition.name}/clips", 2)]
    items = tuple(
        Item(
            id=side,
            kind="likert",
            prompt=f"How much do you trust Agent {side.upper()}'s decisions?",
            options=TRUST_LEVELS,
        )
        for side in "ab"
    )
    text = "Two agents play the same game from the same start. Watch both to the end, then rate each."
    clips = dict(zip("ab", policies, strict=True))
    yield Step(
        id=f"{condition.name}/clips",
        task="clips",
        title="Two agents",
        text=text,
        items=items,
        screen="clips",
        condition=condition,
        clips=clips,
    )
