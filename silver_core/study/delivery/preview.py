"""A researcher's walk through the latest version. The browser keeps the answers, so nothing is stored."""

from pydantic import Field

from silver_core.files.frozen import Frozen
from silver_core.study.delivery import screens
from silver_core.study.delivery.flow import screen_at
from silver_core.study.delivery.messages import Count
from silver_core.study.delivery.plans import Walk
from silver_core.study.delivery.steps import Session, plan
from silver_core.study.delivery.values import SentValue
from silver_core.study.study import Study


class Preview(Frozen):
    arm: Count = 0
    consented: bool = False
    start: Count = 0
    """How many steps to pass over, as if they had been answered rightly."""
    answers: tuple[dict[str, SentValue], ...] = Field((), max_length=2_000)

    def walk(self, study: Study) -> Walk:
        version = study.version()
        session = Session(version, study.materials, self.arm % len(version.definition.arms()), seed=0)
        walk = Walk(tuple(plan(session)), {})
        walk = Walk(walk.plan, {step.id: step.key for step in walk.steps[: self.start]})
        for values in self.answers:
            walk = walk.after(values)
        return walk

    def screen(self, study: Study) -> screens.Screen:
        if not self.consented:
            return screens.consent(study.version())
        return screen_at(study, study.version(), self.walk(study))
