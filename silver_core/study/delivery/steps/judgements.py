"""The timed trials about whole agents: which goal one pursues, and which of two scores more."""

from collections.abc import Iterator

from silver_core.study.delivery.steps.base import Scoring, Step
from silver_core.study.delivery.steps.parts import Part, dealt
from silver_core.study.delivery.steps.teaching import guides
from silver_core.study.design.definition import Item

_SIDES = ("Agent A", "Agent B")
_UNHURRIED = "The clock runs from when you press Start, but take the time that you need."


def goal(part: Part) -> Iterator[Step]:
    definition, session = part.definition, part.session
    if not definition.goal_question:
        return
    if part.condition not in session.conditions[: part.index]:
        text = "You will be asked which goal an agent pursues. Judge each agent on its own, from what you are shown."
        text = "\n\n".join([text, *guides(part), _UNHURRIED])
        yield part.step("goal-introduction", task="instructions", title="What is the agent after?", text=text)
    goals = definition.goal_options
    options = [goals[index] for index in session.order("goals", len(goals))]
    right = definition.goals[str(part.run)]
    yield part.step(
        "goal",
        task="goal",
        title=f"Agent {part.index + 1} of {len(session.cells)}",
        items=(Item(id="choice", kind="choice", prompt="Which goal does this agent pursue?", options=options),),
        screen="trial",
        as_moves=True,
        panels=[part.dossier(part.run)],
        scoring=Scoring(stimulus=f"{part.run}/goal"),
        number=session.conditions[: part.index + 1].count(part.condition),
        key={"choice": right},
    )


def comparison(part: Part) -> Iterator[Step]:
    definition, session = part.definition, part.session
    if not (definition.comparisons and part.ends_condition):
        return
    text = "You will see two agents that play the same game. Say which of them scores more, on average over many games."
    text = "\n\n".join([text, *guides(part), _UNHURRIED])
    yield part.step("comparison-introduction", task="instructions", title="Comparing agents", text=text)

    conditions = list(dict.fromkeys(session.conditions))
    count, pairs = definition.comparisons, session.version.pairs
    # Turning the list, and not dealing whole hands from it, uses every pair even when hands do not divide it.
    turned = [pairs[(session.rank * count + place) % len(pairs)] for place in range(len(pairs))]
    hand = dealt(turned, count, 0, conditions.index(part.condition), len(conditions))
    item = Item(id="choice", kind="choice", prompt="Which agent scores more?", options=_SIDES)
    for number, index in enumerate(session.order(f"{part.label}/comparison", count), 1):
        better, worse = hand[index]
        runs = [hand[index][side] for side in session.order(f"{part.label}/sides-{number}", 2)]
        yield part.step(
            f"comparison-{number}",
            task="comparison",
            title=f"Comparison {number} of {count}",
            items=(item,),
            screen="trial",
            as_moves=True,
            panels=[part.dossier(run, title) for run, title in zip(runs, _SIDES, strict=True)],
            scoring=Scoring(stimulus=f"{better}>{worse}"),
            number=number,
            key={"choice": _SIDES[runs.index(better)]},
        )
