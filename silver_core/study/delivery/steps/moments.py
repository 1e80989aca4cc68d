"""The timed trials about one moment of the game: following the surrogate, and predicting the agent."""

from collections.abc import Iterator
from functools import partial

from silver_core.study.delivery.steps.base import Feedback, Panel, Phase, Scoring, Step
from silver_core.study.delivery.steps.parts import Part
from silver_core.study.design.choices import Choices, choices_at
from silver_core.study.design.definition import Item
from silver_core.study.design.pools import Task
from silver_core.study.design.trials import Trial

_LABELS = {"practice": "Practice", "inference": "Trial", "prediction": "Prediction"}
_TIMED = "Each trial is timed from when you press Start."


def _scoring(part: Part, trial: Trial, choices: Choices, phase: Phase | None) -> Scoring:
    materials = part.materials
    several = len(part.definition.runs) > 1
    scoring = Scoring(
        stimulus=f"{materials.run}/state-{trial.state}" if several else f"state-{trial.state}",
        phase=phase,
        agent_choice=choices.made[trial.agent_action],
    )
    if phase == "before":
        return scoring
    model = materials.showing(part.followed).model if part.followed else None
    implied = choices.of(trial.surrogate_action)
    length = materials.path_length(model, trial.state) if model else None
    return scoring.model_copy(update={"surrogate": model, "implied": implied, "path_length": length})


def _trials(part: Part, task: Task, question: str, as_moves: bool, phase: Phase | None = None) -> Iterator[Step]:
    hand = part.hand(task, int(phase == "after"), 2 if phase else 1)
    name = "pretest" if phase == "before" else task
    shown = () if phase == "before" else part.on_screen if task == "prediction" else part.of_policy
    panels = [Panel(run=part.run, shows=shown)] if shown else []
    if shown and task == "prediction" and part.definition.during_test == "everything":
        panels = [part.dossier(part.run)]

    def step(trial: Trial, number: int) -> Step:
        choices = choices_at(part.materials, trial.state, as_moves)
        scoring = _scoring(part, trial, choices, phase)
        if part.followed and not shown:
            trial = trial.changed(worksheet=part.materials.plain_sheet(trial.state))
        return part.step(
            f"{name}-{number}",
            task=task,
            title=f"{_LABELS[task]} {number} of {len(hand)}",
            items=(Item(id="choice", kind="choice", prompt=question, options=choices.names),),
            screen="trial",
            state=trial.state,
            as_moves=as_moves,
            panels=panels,
            trial=trial,
            scoring=scoring,
            number=number,
            key={"choice": scoring.agent_choice if task == "prediction" else scoring.implied},
        )

    for number, index in enumerate(part.session.order(f"{part.label}/{name}", len(hand)), 1):
        yield part.once((name, number, hand[index].state, *panels), partial(step, hand[index], number))


def _feedback(step: Step) -> Step:
    # A move's name is an ordinary word, so it is set off in quotes.
    right, chosen = (f"“{name}”" if step.as_moves else name for name in (step.key["choice"], "{chosen}"))
    feedback = Feedback(
        on=step.id,
        if_right=f"Correct: the answer is {right}.",
        if_wrong=f"You chose {chosen}, but the answer is {right}.",
    )
    return step.changed(
        id=f"{step.id}/feedback",
        task="feedback",
        title="Practice result",
        screen="review",
        feedback=feedback,
        items=(),
        key={},
        scoring=None,
        number=None,
    )


def inference(part: Part) -> Iterator[Step]:
    if not (part.followed and (part.definition.trials or part.definition.practice)):
        return
    model, as_moves = part.model_name, part.materials.speaks_of_moves(part.followed)
    guide = part.materials.showing(part.followed).label.guide
    text = f"You will see a {model} that imitates the agent, and the measures that it takes from the game."
    yield part.step(
        "introduction", task="instructions", title=f"Reading the {model}", text=f"{text}\n\n{guide}\n\n{_TIMED}"
    )
    question = f"Which move does the {model} give?" if as_moves else f"Which action does the {model} take?"
    for step in _trials(part, "practice", question, as_moves):
        yield from (step, _feedback(step))
    yield from _trials(part, "inference", question, as_moves)


def _question(part: Part) -> str:
    if part.definition.predict == "moves":
        return "Which move does the agent make next?"
    return "Which action does the agent itself take?"


def pretest(part: Part) -> Iterator[Step]:
    if not part.definition.pretest:
        return
    text = (
        "First, predict what the agent does at each moment. You have been told nothing about how it plays, so give "
        f"your best guess.\n\n{_TIMED}"
    )
    yield part.step("pretest-introduction", task="instructions", title="Your first predictions", text=text)
    yield from _trials(part, "prediction", _question(part), part.definition.predict == "moves", "before")


def prediction(part: Part) -> Iterator[Step]:
    definition = part.definition
    if not definition.predictions:
        return
    again = "Now predict again what the agent does, at new moments."
    lines = [again if definition.pretest else "Now predict what the agent itself does at each moment."]
    if part.on_screen and definition.during_test == "everything":
        lines.append("All that you have studied will stay on screen.")
    elif part.on_screen:
        kind = part.model_name if part.followed else "explanation"
        lines.append(f"You will still see the {kind}, but it does not always agree with the agent.")
    elif part.of_policy:
        lines.append("The explanation will not be on screen, so use what you have learnt from it.")
    elif part.condition.shows:
        lines.append("The examples will not be on screen, so use what you have learnt from them.")
    text = "\n\n".join(lines)
    yield part.step("prediction-introduction", task="instructions", title="Predicting the agent", text=text)
    phase: Phase | None = "after" if definition.pretest else None
    yield from _trials(part, "prediction", _question(part), definition.predict == "moves", phase)
