"""Goal identification: saying which goal an agent pursues (Towers et al., 2025)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks.base import UNHURRIED, Task
from silver_core.study.design.tasks.records import Setting, Trial

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Part, Step
    from silver_core.study.design.trials import Version
    from silver_core.study.reporting.procedure import Procedure


class Goal(Task):
    name = "goal"
    title = "Goal identification"
    activity = "naming the goal"
    subject = "agent"
    flat = True

    @classmethod
    def offered(cls, materials: Materials) -> list[Setting]:
        goals = {run: own.goal for run, own in materials.runs.items()}
        settings = [
            Setting("goal_question", "Ask which goal each agent pursues", False),
            Setting("goals", "The goal of", goals, needs="goal_question"),
            Setting("other_goals", "Goals that no agent pursues, one a line", (), needs="goal_question"),
        ]
        return settings if materials.others else []

    @property
    def count(self) -> int:
        return int(self.definition.goal_question)

    @property
    def _goals(self) -> list[str]:
        return [self.definition.goals[run] for run in self.definition.runs]

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._goals, *self.definition.other_goals]))

    def check(self) -> None:
        if not self.count:
            return
        if len(self.definition.runs) < 2:
            raise ValueError("the goal question needs at least two runs")
        if lacking := [run for run in self.definition.runs if run not in self.definition.goals]:
            raise ValueError(f"say under goals what the agent of {lacking[0]} pursues")
        if len(self.options) < 2:
            raise ValueError("the goal question needs at least two different goals")

    def warnings(self, version: "Version", materials: Materials) -> Iterator[str]:
        if len(set(self._goals)) == 1:
            yield (
                f"Every agent has the same goal, “{self._goals[0]}”, so always giving that answer scores 100% and the "
                "study cannot show who tells agents apart. Use the run of an agent with another goal, such as a "
                "scripted one."
            )

    def steps(self, part: "Part") -> Iterator["Step"]:
        session = part.session
        if not part.repeats_condition:
            text = (
                "You will be asked which goal an agent pursues. Judge each agent on its own, from what you are shown."
            )
            yield part.instructions("goal-introduction", "What is the agent after?", text, *part.guides, UNHURRIED)
        trial = Trial(
            stimulus=f"{part.run}/goal",
            prompt="Which goal does this agent pursue?",
            options=session.shuffled("goals", self.options),
            answer=self.definition.goals[str(part.run)],
        )
        number = session.conditions[: part.index + 1].count(part.condition)
        title = f"Agent {part.index + 1} of {len(session.cells)}"
        yield part.trial(self.name, self.name, number, trial, [part.dossier(part.run)], title, as_moves=True)

    def sentences(self, procedure: "Procedure") -> Iterator[str]:
        yield f"They chose which of {len(self.options)} goals the agent pursues."
        yield procedure.screens(procedure.of(self.name))
