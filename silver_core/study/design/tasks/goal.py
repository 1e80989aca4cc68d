"""Goal identification: saying which goal an agent pursues (Towers et al., 2025)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from silver_core.files.validation import SettingError
from silver_core.phrasing import counted
from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks.base import UNHURRIED, Task
from silver_core.study.design.tasks.records import Setting, Trial

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Panel, Part, Step
    from silver_core.study.design.trials import Version
    from silver_core.study.reporting.procedure import Procedure

_APART = "Each trial then shows one state with its explanation, and the states are the stimuli."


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
            Setting("goal_per_example", "Ask it once for each example", False, about=_APART, needs="goal_question"),
            Setting("goals", "The goal of", goals, needs="goal_question"),
            Setting("other_goals", "Goals that no agent pursues, one a line", (), needs="goal_question"),
        ]
        return settings if materials.others else []

    @property
    def count(self) -> int:
        definition = self.definition
        return definition.goal_question * (max(1, definition.examples) if definition.goal_per_example else 1)

    @property
    def _goals(self) -> list[str]:
        return [self.definition.goals[run] for run in self.definition.runs]

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._goals, *self.definition.other_goals]))

    def check(self) -> None:
        if not self.count:
            return
        has_examples = self.definition.examples and all(condition.shows for condition in self.definition.conditions)
        if self.definition.goal_per_example and not has_examples:
            raise SettingError(
                "to ask the goal of each example, set examples above 0 and show some in every condition",
                ("goal_per_example",),
                "needs “Examples to study” above 0, and something under “Shows” in every condition",
            )
        if len(self.definition.runs) < 2:
            raise SettingError("the goal question needs at least two runs", ("runs",))
        if lacking := [run for run in self.definition.runs if run not in self.definition.goals]:
            message = f"say under goals what the agent of {lacking[0]} pursues"
            raise SettingError(message, ("goals", lacking[0]), "cannot be empty")
        if len(self.options) < 2:
            raise SettingError("the goal question needs at least two different goals", ("other_goals",))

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
        options, answer = session.shuffled("goals", self.options), self.definition.goals[str(part.run)]
        earlier = self.count * session.conditions[: part.index].count(part.condition)
        for number, (name, panel) in enumerate(self._shown(part), 1):
            prompt = "Which goal does this agent pursue?"
            trial = Trial(stimulus=f"{part.run}/{name}", prompt=prompt, options=options, answer=answer)
            title = f"Agent {part.index + 1} of {len(session.cells)}"
            title += f", moment {number} of {self.count}" * (self.count > 1)
            yield part.trial(self.name, name, earlier + number, trial, [panel], title, as_moves=True)

    def _shown(self, part: "Part") -> list[tuple[str, "Panel"]]:
        """Each of a block's trials by its name, with what is on screen."""
        whole = part.dossier(part.run)
        if not self.definition.goal_per_example:
            return [(self.name, whole)]
        states = part.shuffled(self.name, whole.examples)
        return [(f"{self.name}-state-{state}", whole.changed(examples=[state])) for state in states]

    def sentences(self, procedure: "Procedure") -> Iterator[str]:
        said = f"They chose which of {len(self.options)} goals the agent pursues"
        if self.definition.goal_per_example:
            said += f", in {counted(self.count, 'trial')} that {'each ' * (self.count > 1)}showed one of its decisions"
        yield f"{said}."
        yield procedure.screens(procedure.of(self.name))
