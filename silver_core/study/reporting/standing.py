"""What a study asks, and how far its answer can be taken. Both are read as they stand now, with no model fitted."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from silver_core.study.design.analysis_plan import measures
from silver_core.study.study import Study


class Outcome(NamedTuple):
    """One measure of one task, or a rating."""

    task: str
    measure: str

    @property
    def name(self) -> str:
        return f"{self.task}.{self.measure}"


def outcomes_of(study: Study) -> list[Outcome]:
    """All that any version measures: the plan's first, and then by interest. The data never decide the order."""
    found = [Outcome(contrast.task, contrast.measure) for contrast in study.version().definition.analysis.primary]
    for number in range(study.latest_number, 0, -1):
        for task, names in measures(study.version(number).definition).items():
            # A design with a test before and after is about the gain.
            found += [Outcome(task, name) for name in sorted(names, key=lambda name: name != "gain")]
    return list(dict.fromkeys(found))


def joined_before_plan(study: Study) -> int:
    """How many people had joined under an earlier plan than the latest. Simulated participants do not count."""
    plans = {number: study.version(number).definition.analysis for number in range(1, study.latest_number + 1)}
    last_other = max((number for number, plan in plans.items() if plan != plans[study.latest_number]), default=0)
    return sum(person.version <= last_other for person in study.store.participants(False))


def _recruitment(study: Study) -> str:
    people, quota = study.headcount(), study.version().definition.quota
    if people.stored and study.status == "open" and not (quota and people.completed >= quota):
        return f"The study is still open, with {people.completed}{f' of {quota}' * bool(quota)} finished"
    return "Some people are still answering" * bool(people.active)


@dataclass(frozen=True)
class Standing:
    """What qualifies an answer, whatever its numbers are."""

    recruitment: str = ""
    """Why more answers are expected, or an empty text."""
    joined_before_plan: int = 0

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(_recruitment(study), joined_before_plan(study))
