"""Comparison: saying which of two agents scores more (Amir and Amir, 2018)."""

from collections.abc import Iterator
from itertools import permutations
from typing import TYPE_CHECKING, Any

from silver_core.files.frozen import digest
from silver_core.files.validation import SettingError
from silver_core.phrasing import counted
from silver_core.study.design.arms import counterbalanced
from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks.base import UNHURRIED, Task
from silver_core.study.design.tasks.records import Setting, Trial

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Part, Step
    from silver_core.study.design.trials import Version
    from silver_core.study.reporting.procedure import Procedure

_SIDES = ("Agent A", "Agent B")


class AgentComparison(Task):
    name = "comparison"
    title = "Comparing agents"
    activity = "comparing agents"
    subject = "pair"
    flat = True
    introduction = (
        "You will see two agents that play the same game. Say which of them scores more, on average over many games."
    )

    @classmethod
    def offered(cls, materials: Materials) -> list[Setting]:
        setting = Setting("comparisons", "Comparisons: which of two agents scores more?", 0, 0, 28)
        return [setting] if materials.others else []

    @property
    def count(self) -> int:
        return self.definition.comparisons

    def check(self) -> None:
        if self.count and len(self.definition.runs) < 2:
            raise SettingError("comparisons need at least two runs", ("runs",))

    def version_fields(self, materials: Materials) -> dict[str, Any]:
        """The agents of one environment whose intervals of return do not overlap. Any others have no right answer."""
        pairs = []
        for better, worse in permutations(map(materials.of, self.definition.runs), 2):
            low = better.agent_return.low if better.agent_return else None
            high = worse.agent_return.high if worse.agent_return else None
            if better.env.id == worse.env.id and low is not None and high is not None and low > high:
                pairs.append((better.run, worse.run))
        if len(pairs) < (needed := self.count * self.definition.blocks):
            raise SettingError(
                f"Each participant would compare {needed} pairs of agents, but the study has {len(pairs)} that play "
                "one environment and clearly differ in score. Ask for fewer comparisons, or use more runs.",
                ("comparisons",),
            )
        return {"pairs": sorted(pairs, key=lambda pair: digest(self.definition.seed, pair))}

    def warnings(self, version: "Version", materials: Materials) -> Iterator[str]:
        if "account" in self.definition.shown and not materials.hides_score:
            yield "An account may state its agent's score, which would give away the answer to a comparison."
        if "summary" in self.definition.shown:
            yield "A summary may state its agent's score, which would give away the answer to a comparison."

    def steps(self, part: "Part") -> Iterator["Step"]:
        if not part.ends_condition:
            return
        yield part.instructions("comparison-introduction", self.title, self.introduction, *part.guides, UNHURRIED)

        session, pairs = part.session, part.session.version.pairs
        conditions = list(dict.fromkeys(session.conditions))
        # Turning the list, and not taking whole sets from it, uses every pair even when the sets do not divide it.
        turned = [pairs[(session.rank * self.count + place) % len(pairs)] for place in range(len(pairs))]
        own = counterbalanced(turned, self.count, 0, conditions.index(part.condition), len(conditions))
        for number, (better, worse) in enumerate(part.shuffled(self.name, own), 1):
            runs = part.shuffled(f"sides-{number}", (better, worse))
            answer = _SIDES[runs.index(better)]
            trial = Trial(
                stimulus=f"{better}>{worse}", prompt="Which agent scores more?", options=_SIDES, answer=answer
            )
            panels = [part.dossier(run, title) for run, title in zip(runs, _SIDES, strict=True)]
            title = f"Comparison {number} of {self.count}"
            yield part.trial(self.name, f"comparison-{number}", number, trial, panels, title, as_moves=True)

    def sentences(self, procedure: "Procedure") -> Iterator[str]:
        pairs = counted(self.count, "pair")
        yield f"Once for each condition, they judged which agent scores more in {pairs} of agents."
        yield procedure.screens(procedure.of(self.name))
