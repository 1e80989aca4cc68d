"""What the tasks share that ask which move is made in a state."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from silver_core.study.design.choices import choices_at
from silver_core.study.design.tasks.base import Task
from silver_core.study.design.tasks.records import Trial

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Panel, Part, Phase, Step
    from silver_core.study.design.trials import StateTrial


class MoveTask(Task):
    flat = True
    asks_for_move = True

    def move_trials(
        self,
        part: "Part",
        use: str,
        label: str,
        prompt: str,
        as_moves: bool,
        panels: Sequence["Panel"],
        phase: "Phase | None" = None,
    ) -> Iterator["Step"]:
        """The steps of one stimulus set. The key is the move of the task's subject: the surrogate, or the agent.

        Args:
            part: The block.
            use: That of the pool, which is also the task in the exports.
            label: What each step's title calls a trial.
            prompt: The question.
            as_moves: Whether the options are the possible moves, and not every action.
            panels: What is on screen beside the state.
            phase: Where the task is met both before studying and after.
        """
        listed, name = part.states(use, int(phase == "after")), "pretest" if phase == "before" else use

        def step(held: "StateTrial", number: int) -> "Step":
            choices = choices_at(part.materials, held.state, as_moves)
            advice = None if phase == "before" else choices.of(held.surrogate_action)
            trial = Trial(
                stimulus=self.definition.within_run(part.materials.run, f"state-{held.state}"),
                prompt=prompt,
                options=choices.names,
                answer=advice if self.subject == "surrogate" else choices.made[held.agent_action],
                state=held.state,
                advice=advice,
            )
            title = f"{label} {number} of {len(listed)}"
            return part.trial(use, f"{name}-{number}", number, trial, panels, title, as_moves, phase, held)

        for number, held in enumerate(part.shuffled(name, listed), 1):
            yield part.once((name, number, held.state, *panels), partial(step, held, number))
