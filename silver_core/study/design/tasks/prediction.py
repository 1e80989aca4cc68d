"""Prediction, or forward simulation: saying what the agent does next (Hase and Bansal, 2020)."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from silver_core.files.validation import SettingError
from silver_core.phrasing import counted
from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks.base import TIMED
from silver_core.study.design.tasks.moves import MoveTask
from silver_core.study.design.tasks.records import MOST_TRIALS, Pool, Setting

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Panel, Part, Phase, Step
    from silver_core.study.design.definition import Condition
    from silver_core.study.design.trials import Version
    from silver_core.study.reporting.procedure import Procedure

_SAMPLING = {False: "As the agent's decisions come", True: "So that each surrogate is right on half"}


class Prediction(MoveTask):
    name = "prediction"
    title = "Forward simulation"
    activity = "predicting the agent"
    settings = (
        Setting("predictions", "Prediction trials", 0, 0, MOST_TRIALS, about="In each block: what does the agent do?"),
        Setting("pretest", "Also predict before studying the explanation", False, needs="predictions"),
        Setting("half_right", "States are drawn", True, choices=_SAMPLING, needs="predictions"),
    )

    @property
    def count(self) -> int:
        return self.definition.predictions

    @property
    def measures(self) -> list[str]:
        return ["accuracy", *["gain"] * self.definition.pretest, "time"]

    def check(self) -> None:
        if self.definition.pretest and not self.count:
            in_form = "needs “Prediction trials” above 0. Raise that, or untick this"
            raise SettingError("a test before studying needs predictions above 0", ("pretest",), in_form)

    def pools(self, materials: Materials, condition: "Condition") -> Iterator[Pool]:
        sets = 1 + self.definition.pretest
        if self.definition.half_right:
            surrogates = tuple(name for name in condition.shows if materials.explanation(name).model)
            yield Pool(self.name, self.name, "half-right", self.count, surrogates, sets)
        else:
            with_rules = tuple(materials.with_rules(condition.shows))
            yield Pool("decisions", self.name, "representative", self.count, with_rules, sets)

    def warnings(self, version: "Version", materials: Materials) -> Iterator[str]:
        layouts = self.definition.layouts
        if self.definition.pretest and any(len({cell.run for cell in cells}) < len(cells) for cells in layouts):
            yield "People meet an agent more than once, so only their first test comes before any explanation of it."

    def _test(self, part: "Part", panels: Sequence["Panel"], phase: "Phase | None") -> Iterator["Step"]:
        as_moves = self.definition.predict == "moves"
        prompt = "Which move does the agent make next?" if as_moves else "Which action does the agent itself take?"
        return self.move_trials(part, self.name, "Prediction", prompt, as_moves, panels, phase)

    def steps_before(self, part: "Part") -> Iterator["Step"]:
        if self.definition.pretest:
            text = (
                "First, predict what the agent does at each moment. You have been told nothing about how it plays, so "
                "give your best guess."
            )
            yield part.instructions("pretest-introduction", "Your first predictions", text, TIMED)
            yield from self._test(part, (), "before")

    def steps(self, part: "Part") -> Iterator["Step"]:
        again = "Now predict again what the agent does, at new moments."
        text = again if self.definition.pretest else "Now predict what the agent itself does at each moment."
        yield part.instructions("prediction-introduction", "Predicting the agent", text, part.about_the_screen)
        yield from self._test(part, part.test_panels, "after" if self.definition.pretest else None)

    def sentences_before(self, procedure: "Procedure") -> Iterator[str]:
        if steps := procedure.of(self.name, pretest=True):
            yield (
                f"In a pretest, with no explanation on screen, they predicted the agent's next "
                f"{procedure.choice(steps)} in {counted(self.count, 'state')}."
            )

    def sentences(self, procedure: "Procedure") -> Iterator[str]:
        steps, states = (
            procedure.of(self.name),
            counted(self.count, "new state" if self.definition.pretest else "state"),
        )
        yield (
            f"They predicted the agent's next {procedure.choice(steps)} in {states} from its held-out episodes, "
            "without feedback (forward simulation)."
        )
        yield procedure.screens(steps)
