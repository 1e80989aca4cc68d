"""Inference: following a surrogate to the move that it gives."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from silver_core.phrasing import counted
from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks.base import PRACTICE, TIMED, same_answer
from silver_core.study.design.tasks.moves import MoveTask
from silver_core.study.design.tasks.records import MOST_TRIALS, Pool, Setting

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Part, Step
    from silver_core.study.design.definition import Condition
    from silver_core.study.design.trials import Version
    from silver_core.study.reporting.procedure import Procedure


def _feedback(step: "Step") -> "Step":
    # A move's name is an ordinary word, so it is set off in quotes.
    right, chosen = (f"“{name}”" if step.as_moves else name for name in (step.key["choice"], "{chosen}"))
    texts = {
        "if_right": f"Correct: the answer is {right}.",
        "if_wrong": f"You chose {chosen}, but the answer is {right}.",
    }
    return step.changed(
        id=f"{step.id}/feedback",
        task="feedback",
        title="Practice result",
        screen="review",
        feedback={"on": step.id, **texts},
        items=(),
        key={},
        scoring=None,
        number=None,
    )


class Inference(MoveTask):
    name = "inference"
    title = "Following a surrogate"
    activity = "following the surrogate"
    subject = "surrogate"
    usual_accuracy = 0.8
    settings = (
        Setting("trials", "Inference trials", 4, 0, MOST_TRIALS, about="In each condition that shows a surrogate."),
        Setting("practice", "Practice trials", 0, 0, 5, about="Not scored, and followed by the working."),
    )

    @property
    def count(self) -> int:
        return self.definition.trials

    @property
    def has_steps(self) -> bool:
        return bool(self.count or self.definition.practice)

    def pools(self, materials: Materials, condition: "Condition") -> Iterator[Pool]:
        if followed := materials.followed(condition.shows):
            name = self.name if self.definition.pool else f"{self.name}-{followed}"
            yield Pool(name, self.name, "spread", self.count, (followed,))
            yield Pool(f"practice-{followed}", PRACTICE, "spread", self.definition.practice, (followed,), rotates=False)

    def warnings(self, version: "Version", materials: Materials) -> Iterator[str]:
        for label, trials in version.trials.items():
            yield from same_answer(label, [trial.surrogate_action for trial in trials.get(self.name, ())])

    def steps(self, part: "Part") -> Iterator["Step"]:
        if not part.followed:
            return
        model, as_moves = part.model_name, part.materials.speaks_of_moves(part.followed)
        guide = part.materials.explanation(part.followed).label.guide
        text = f"You will see a {model} that imitates the agent, and the measures that it takes from the game."
        yield part.instructions("introduction", f"Reading the {model}", text, guide, TIMED)
        prompt = f"Which move does the {model} give?" if as_moves else f"Which action does the {model} take?"
        panels = [part.panel(part.of_policy)]
        for step in self.move_trials(part, PRACTICE, "Practice", prompt, as_moves, panels):
            yield from (step, _feedback(step))
        yield from self.move_trials(part, self.name, "Trial", prompt, as_moves, panels)

    def sentences(self, procedure: "Procedure") -> Iterator[str]:
        if steps := procedure.of(PRACTICE):
            trials = counted(self.definition.practice, "trial")
            yield f"{procedure.who(steps)} practised reading the surrogate in {trials} with feedback."
        if steps := procedure.of(self.name):
            states = counted(self.count, "state")
            yield f"{procedure.who(steps)} said which {procedure.choice(steps)} the surrogate gives in {states}."
            yield procedure.screens(steps)
