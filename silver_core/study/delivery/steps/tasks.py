"""The timed trials: following the surrogate, and predicting the agent."""

from collections.abc import Iterator, Sequence

from silver_core.study.delivery.steps.base import Feedback, Session, Step
from silver_core.study.delivery.steps.checks import attention
from silver_core.study.design.definition import Condition, Item
from silver_core.study.design.trials import Trial

CONFIDENCE = Item(
    id="confidence",
    kind="likert",
    prompt="How sure are you of that answer?",
    options=("Guessing", "Slightly sure", "Fairly sure", "Very sure", "Certain"),
)
_HOW_TO_READ = {
    "tree": "You will see a decision tree that imitates the agent, and a table of measures taken from the game. Begin "
    "at the box marked Start. Look up its measure in the table, and follow the yes or the no arrow. Go on until "
    "you reach an action.",
    "scoring table": "You will see a scoring table that imitates the agent. Measures taken from the game give points. "
    "Add up the points as the table says to find its action.",
}


def _trial_steps(
    session: Session, condition: Condition, task: str, trials: Sequence[Trial], question: str
) -> list[Step]:
    actions, steps = session.materials.env.action_names, []
    item = Item(id="choice", kind="choice", prompt=question, options=actions)
    label = {"practice": "Practice", "inference": "Trial", "prediction": "Prediction"}[task]
    for number, index in enumerate(session.order(f"{condition.name}/{task}", len(trials)), 1):
        trial = trials[index]
        right = trial.agent_action if task == "prediction" else trial.surrogate_action
        step_id, title = f"{condition.name}/{task}-{number}", f"{label} {number} of {len(trials)}"
        steps.append(
            Step(
                id=step_id,
                task=task,
                title=title,
                items=(item,),
                screen="trial",
                condition=condition,
                trial=trial,
                number=number,
                key={"choice": actions[right or 0]},
            )
        )
    return steps


def _feedback(step: Step) -> Step:
    right = step.key["choice"]
    feedback = Feedback(
        on=step.id,
        if_right=f"Correct: the answer is {right}.",
        if_wrong=f"You chose {{chosen}}, but the answer is {right}.",
    )
    return Step(
        id=f"{step.id}/feedback",
        task="feedback",
        title="Practice result",
        screen="review",
        condition=step.condition,
        trial=step.trial,
        feedback=feedback,
    )


def _inference(session: Session, condition: Condition) -> Iterator[Step]:
    trials = session.version.trials[condition.name]
    if not condition.surrogate:
        return
    model = session.model_name(condition)
    question = f"Which action does the {model} take?"
    text = f"{_HOW_TO_READ[model]}\n\nEach trial is timed from when you press Start."
    yield Step(
        id=f"{condition.name}/introduction",
        task="instructions",
        title=f"Reading the {model}",
        text=text,
        condition=condition,
    )
    for step in _trial_steps(session, condition, "practice", trials["practice"], question):
        yield from (step, _feedback(step))
    yield from _trial_steps(session, condition, "inference", trials["inference"], question)


def _prediction(session: Session, condition: Condition) -> Iterator[Step]:
    count, block = session.definition.predictions, session.conditions.index(condition)
    if not count:
        return
    text = "Now predict what the agent itself does at each moment."
    if condition.surrogate:
        text += f" You will still see the {session.model_name(condition)}, but it does not always agree with the agent."
    yield Step(
        id=f"{condition.name}/prediction-introduction",
        task="instructions",
        title="Predicting the agent",
        text=text,
        condition=condition,
    )
    # States go with the block's position, so that nobody predicts one twice and the Latin square balances them.
    trials = session.version.trials[condition.name]["prediction"][block * count : (block + 1) * count]
    for step in _trial_steps(session, condition, "prediction", trials, "Which action does the agent itself take?"):
        yield step
        if session.definition.confidence:
            yield Step(
                id=f"{step.id}/confidence",
                task="confidence",
                title=step.title,
                items=(CONFIDENCE,),
                condition=condition,
                number=step.number,
            )


def trials(session: Session, condition: Condition) -> Iterator[Step]:
    """Both tasks, with the attention checks spread evenly before scored trials."""
    steps = [*_inference(session, condition), *_prediction(session, condition)]
    scored = [step.id for step in steps if step.task in ("inference", "prediction")]
    checks = session.definition.attention_checks
    places = [scored[(check + 1) * len(scored) // (checks + 1)] for check in range(checks)]
    for step in steps:
        yield from (attention(condition, check) for check, place in enumerate(places) if place == step.id)
        yield step
