"""What a participant learns before they are tested: the environment, the explanation, and examples of play."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from silver_core.study.delivery.steps.base import Session, Step
from silver_core.study.delivery.steps.parts import Part
from silver_core.study.design.choices import choices_at
from silver_core.study.design.materials import Materials
from silver_core.study.design.pools import EXAMPLE
from silver_core.study.design.trials import StateTrial


def _speaks_of_moves(session: Session, materials: Materials) -> bool:
    """Whether these people will meet no action by its name."""
    followed = filter(None, (materials.followed(condition.shows) for condition in session.conditions))
    predicts_actions = session.version.tests("state") and session.definition.predict == "actions"
    return not predicts_actions and all(map(materials.speaks_of_moves, followed))


def lesson(session: Session, run: str | None) -> dict[str, Any]:
    """The fields that make a step teach a run's environment. There are none where the study does not teach."""
    if not session.definition.teach:
        return {}
    materials = session.materials.of(run)
    fields: dict[str, Any] = {"screen": "lesson", "run": run, "as_moves": _speaks_of_moves(session, materials)}
    if materials.demonstration:
        fields["state"] = materials.examples[0]
        fields["media"] = {"demonstration": materials.demonstration.file}
        fields["notes"] = {"demonstration": materials.demonstration.note}
    return fields


def new_environments(part: Part) -> Iterator[Step]:
    """The first environment is taught with the instructions, and each other one when it first comes up."""
    session = part.session
    earlier = [session.materials.of(cell.run).env.id for cell in session.cells[: max(1, part.index)]]
    runs = [part.run]
    if session.version.tests("pair") and part.ends_condition:
        runs += part.definition.runs
    for run in runs if part.definition.teach else ():
        env = session.materials.of(run).env
        if env.id not in earlier:
            earlier.append(env.id)
            step = part.step(f"lesson-{len(earlier)}", task="instructions", title="Another game")
            yield step.changed(**lesson(session, run))


def new_agent(part: Part) -> Iterator[Step]:
    cells = part.session.cells
    if part.index and part.run != cells[part.index - 1].run and part.session.version.tests("state", "surrogate"):
        text = "The next part is about a different agent. What you have learnt of the last one may not hold for it."
        yield part.instructions("agent", f"Part {part.index + 1} of {len(cells)}", text)


def _only_follows(part: Part) -> bool:
    """Whether the study is all about following surrogates. Their trials teach them, so they need no time apart."""
    definition = part.definition
    shown = (part.materials.explanation(name) for name in definition.shown)
    studies = definition.examples or any("gain" in task.measures for task in definition.asked)
    return definition.tests("surrogate") and not studies and all(explanation.model for explanation in shown)


def studying(part: Part) -> Iterator[Step]:
    definition, condition = part.definition, part.condition
    tests = [task for task in part.session.version.asked if task.subject == "state"]
    if not (tests and condition.shows) or _only_follows(part):
        return
    ahead = "predict its moves" if any(task.asks_for_move for task in tests) else "be asked about its play"
    text = f"Now you can learn how the agent plays. Take your time: afterwards you will {ahead}."
    yield part.instructions("study-introduction", "Learning how it plays", text, *part.guides)
    for name in part.of_policy:
        explanation = part.materials.explanation(name)
        if explanation.has_whole:
            yield part.step(
                f"study-{name}",
                task="study",
                title=explanation.label.kind.capitalize(),
                text=explanation.label.guide,
                screen="explanation",
                panels=[part.panel([name])],
            )
    examples, as_moves = part.states(EXAMPLE), definition.predict == "moves"

    def example(trial: StateTrial, number: int) -> Step:
        made = choices_at(part.materials, trial.state, as_moves).made[trial.agent_action]
        return part.step(
            f"example-{number}",
            task="example",
            title=f"Example {number} of {len(examples)}",
            text=f"The agent chose “{made}”.",
            screen="review",
            state=trial.state,
            as_moves=as_moves,
            panels=[part.panel(condition.shows)],
            trial=trial,
            number=number,
        )

    for number, trial in enumerate(part.shuffled(EXAMPLE, examples), 1):
        yield part.once((EXAMPLE, number, trial.state), partial(example, trial, number))
