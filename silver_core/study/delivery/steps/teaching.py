"""What a participant learns before they are tested: the game, the explanation, and examples of the agent's play."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from silver_core.study.delivery.steps.base import Panel, Session, Step
from silver_core.study.delivery.steps.parts import Part
from silver_core.study.design.choices import choices_at
from silver_core.study.design.materials import Materials
from silver_core.study.design.trials import Trial


def _speaks_of_moves(session: Session, materials: Materials) -> bool:
    """Whether these people will meet no action by its name."""
    definition = session.definition
    followed = filter(None, (materials.followed(condition.shows) for condition in session.conditions))
    predicts_actions = definition.predictions and definition.predict == "actions"
    return not predicts_actions and all(map(materials.speaks_of_moves, followed))


def lesson(session: Session, run: str | None) -> dict[str, Any]:
    """The fields that make a step teach a run's game. There are none where the study does not teach."""
    if not session.definition.teach:
        return {}
    materials = session.materials.of(run)
    fields: dict[str, Any] = {"screen": "lesson", "run": run, "as_moves": _speaks_of_moves(session, materials)}
    if materials.demonstration:
        fields["state"] = materials.examples[0]
        fields["media"] = {"demonstration": materials.demonstration.file}
        fields["notes"] = {"demonstration": materials.demonstration.note}
    return fields


def new_games(part: Part) -> Iterator[Step]:
    """The first game is taught with the instructions, and each other one when it first comes up."""
    session = part.session
    earlier = [session.materials.of(cell.run).env.id for cell in session.cells[: max(1, part.index)]]
    runs = [part.run]
    if part.definition.comparisons and part.ends_condition:
        runs += part.definition.runs
    for run in runs if part.definition.teach else ():
        game = session.materials.of(run).env
        if game.id not in earlier:
            earlier.append(game.id)
            step = part.step(f"lesson-{len(earlier)}", task="instructions", title="Another game")
            yield step.changed(**lesson(session, run))


def new_agent(part: Part) -> Iterator[Step]:
    cells = part.session.cells
    if part.index and part.run != cells[part.index - 1].run and (part.definition.predictions or part.definition.trials):
        text = "The next part is about a different agent. What you have learnt of the last one may not hold for it."
        yield part.step("agent", task="instructions", title=f"Part {part.index + 1} of {len(cells)}", text=text)


def guides(part: Part) -> list[str]:
    """A paragraph on each of the condition's explanations."""
    labels = [part.materials.showing(name).label for name in part.condition.shows]
    paragraphs = [f"{label.kind.capitalize()}: {label.guide}" for label in labels if label.guide]
    if part.condition.shows and part.definition.examples:
        paragraphs.append("Examples: each is a moment from one of the agent's games, with what the agent did there.")
    return list(dict.fromkeys(paragraphs))


def _only_follows(part: Part) -> bool:
    """Whether the study is all about following surrogates. Their trials teach them, so they need no time apart."""
    definition = part.definition
    shown = (part.materials.showing(name) for name in definition.shown)
    return bool(definition.trials) and not (definition.examples or definition.pretest) and all(s.model for s in shown)


def studying(part: Part) -> Iterator[Step]:
    definition, condition = part.definition, part.condition
    if not (definition.predictions and condition.shows) or _only_follows(part):
        return
    text = "Now you can learn how the agent plays. Take your time: afterwards you will predict its moves."
    text = "\n\n".join([text, *guides(part)])
    yield part.step("study-introduction", task="instructions", title="Learning how it plays", text=text)
    for name in part.of_policy:
        showing = part.materials.showing(name)
        if showing.has_whole:
            yield part.step(
                f"study-{name}",
                task="study",
                title=showing.label.kind.capitalize(),
                text=showing.label.guide,
                screen="explanation",
                panels=[Panel(run=part.run, shows=[name])],
            )
    hand, as_moves = part.hand("example"), definition.predict == "moves"

    def example(trial: Trial, number: int) -> Step:
        made = choices_at(part.materials, trial.state, as_moves).made[trial.agent_action]
        return part.step(
            f"example-{number}",
            task="example",
            title=f"Example {number} of {len(hand)}",
            text=f"The agent chose “{made}”.",
            screen="review",
            state=trial.state,
            as_moves=as_moves,
            panels=[Panel(run=part.run, shows=condition.shows)],
            trial=trial,
            number=number,
        )

    for number, index in enumerate(part.session.order(f"{part.label}/example", len(hand)), 1):
        yield part.once(("example", number, hand[index].state), partial(example, hand[index], number))
