"""Comprehension and attention checks. Failing one never ends a session; it is an exclusion rule afterwards."""

from collections.abc import Iterator

from silver_core.study.delivery.steps.base import Session, Step
from silver_core.study.design.definition import Condition, Item
from silver_core.study.design.presets import AGREEMENT

_REMINDER = (
    "You will see moments from a game played by a computer program. For each one, you will say which action "
    "is taken. Only your first answer counts."
)
_QUESTIONS = {
    "task": (
        "What will you do for each moment of the game?",
        "Say which action is taken",
        "Play the game myself",
        "Count the score",
    ),
    "revise": (
        "Can you change an answer after giving it?",
        "No, the first answer counts",
        "Yes, once",
        "Yes, at the end",
    ),
}


def comprehension(session: Session) -> Iterator[Step]:
    if not session.definition.comprehension_check:
        return
    items = tuple(
        Item(id=name, kind="choice", prompt=prompt, options=[options[i] for i in session.order(name, len(options))])
        for name, (prompt, *options) in _QUESTIONS.items()
    )
    key = {name: question[1] for name, question in _QUESTIONS.items()}
    first = Step(
        id="comprehension-1",
        task="comprehension",
        title="Checking the instructions",
        text=_REMINDER,
        items=items,
        key=key,
    )
    yield first
    again = f"That was not quite right. Please try once more.\n\n{_REMINDER}"
    yield first.changed(id="comprehension-2", text=again, retry_of=first.id)


def attention(condition: Condition, number: int) -> Step:
    asked = ("Disagree", "Strongly agree")[number % 2]
    prompt = f"To show that you are reading carefully, please choose “{asked}”."
    item = Item(id="attention", kind="choice", prompt=prompt, options=AGREEMENT)
    step_id = f"{condition.name}/attention-{number + 1}"
    return Step(
        id=step_id, task="attention", title="A quick question", items=(item,), condition=condition, key={item.id: asked}
    )
