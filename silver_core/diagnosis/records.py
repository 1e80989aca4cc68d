"""What `silver diagnose` finds, as it is stored with a run."""

from collections.abc import Sequence
from typing import Literal

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate
from silver_core.stats import direction

DIAGNOSIS = "diagnosis.json"
EXAMINED = "diagnosis-episodes.npz"
"""The episodes in which the failures were found."""
MEDIA = "diagnosis-media.zip"
"""For group N, `N.mp4` and `N.png`: what happened, beside what could have. And `backdrop.png`, a frame for the map."""

FEWEST_MEMBERS = 3
"""Of a group of failures that has a description."""
COMMON = 0.2
"""Avoidable failures an episode, from which they count as a fault."""
WORTHWHILE = 0.1
"""The share of its return that a repair must gain to show a fault."""

Fault = Literal["avoidable failures", "a shortcut", "a simple repair"]
Verdict = Literal["avoidable", "chance", "no move found", "not examined"]
"""Chance: the agent's own play mostly comes through when it is rerun on fresh seeds."""


class Rescue(Frozen):
    """The last moment, of those tried, at which another move would have saved the agent."""

    lead: int
    """Steps before the failure."""
    own_move: str
    move: str
    held: int
    """For how many steps the move was held, before the agent took over again."""
    reruns: int
    saved: int
    """Of the reruns on fresh seeds, those that came through with this move."""
    saved_by_own: int
    """And those that did with the agent left alone."""


class Failure(Frozen):
    kind: str
    episode: int
    step: int
    """The last step of live play before it. A game may count a lost life only after an animation."""
    counted_at: int
    """The step in which the environment shows it."""
    verdict: Verdict = "not examined"
    rescue: Rescue | None = None


def last_chance(failures: Sequence[Failure]) -> int | None:
    """The median number of steps before a failure at which it could last be avoided. None if none could."""
    leads = sorted(failure.rescue.lead for failure in failures if failure.rescue)
    return leads[len(leads) // 2] if leads else None


class FailureGroup(Frozen):
    description: str
    """What is true `Failures.lead` steps before each of them. A failure counts in the first group that it fits."""
    concepts: tuple[str, ...] = ()
    """Those that the description tests. Empty for the group of all the others."""
    members: tuple[int, ...]
    """Indices into `Failures.failures`."""
    ordinary_share: float | None = None
    """Of all steps of live play, those at which the description holds."""
    example: int
    """The member that its clip shows."""


class Failures(Frozen):
    definition: str
    """What was counted as a failure."""
    episodes: int
    failures: tuple[Failure, ...]
    lead: int = 0
    """How many steps before each failure the groups describe it."""
    groups: tuple[FailureGroup, ...] = ()
    unforked: str = ""
    """Why no other moves could be tried, if they could not."""

    def judged(self, *verdicts: Verdict) -> list[Failure]:
        return [failure for failure in self.failures if failure.verdict in verdicts]

    @property
    def examined(self) -> list[Failure]:
        return self.judged("avoidable", "chance", "no move found")


class PairedReturns(Frozen):
    """Returns under some change, beside those on the same seeds without it."""

    episodes: int
    returns: Estimate
    change: Estimate
    """Paired by seed."""

    @property
    def usual_return(self) -> float:
        return self.returns.mean - self.change.mean


class VariantResult(Frozen):
    name: str
    about: str
    agent: PairedReturns
    cut_short: int = 0
    """Episodes that were stopped for lasting far longer than usual."""
    fidelity: Estimate | None = None
    """Of `Diagnosis.tree`, on the agent's decisions in this variant."""
    control: PairedReturns | None = None
    """A simple player that reads only what matters, which shows whether the variant is any harder."""
    control_share: float = 1.0
    """The share of one of the agent's episodes that each of the control's lasts."""

    @property
    def harms(self) -> bool:
        return direction(self.agent.change) < 0

    @property
    def no_harder(self) -> bool:
        """Whether the control loses under a third of what the agent does in as many steps, and surely not as much."""
        if self.control is None or self.control.change.low is None:
            return False
        loss = abs(self.agent.change.mean) * self.control_share
        return self.control.change.mean >= -loss / 3 and self.control.change.low > -loss

    @property
    def exposes_shortcut(self) -> bool:
        return self.harms and self.no_harder


class Repair(Frozen):
    rules: tuple[str, ...]
    """In words. The first that applies is followed, and where none does the agent plays."""
    text: str
    """The rule file."""
    result: PairedReturns
    """On episodes that had no part in choosing it."""
    cut_short: int = 0
    """Of those, the ones that were stopped for lasting far longer than the agent's. They count their return so far."""
    overridden: float
    """The share of steps at which it changes the agent's move."""

    @property
    def helps(self) -> bool:
        return direction(self.result.change) > 0


class Repairs(Frozen):
    found: tuple[Repair, ...] = ()
    tried: int = 0
    """How many candidates were played."""
    skipped: str = ""
    """Why none was, if so."""


class Diagnosis(Document):
    agent: Estimate
    """The agent's return on the episodes that repairs are reported on."""
    failures: Failures
    variants: tuple[VariantResult, ...]
    variants_left_out: tuple[str, ...] = ()
    """A sentence for each that the environment refused."""
    tree: str
    """The surrogate whose fidelity is given. Empty if the run had no tree."""
    tree_recipe: str = ""
    """Which concept tree that was, since a run's is fitted again."""
    usual_fidelity: Estimate | None = None
    repairs: Repairs
    steps_played: int

    @property
    def faults(self) -> list[Fault]:
        """What the agent is found to have. A rare failure, or a slight gain from a repair, is no fault."""
        failures = self.failures
        avoidable = len(failures.judged("avoidable")) / max(len(failures.examined), 1) * len(failures.failures)
        gains = [one.result.change.mean / max(abs(self.agent.mean), 1e-9) for one in self.repairs.found if one.helps]
        found: dict[Fault, bool] = {
            "avoidable failures": avoidable >= COMMON * failures.episodes,
            "a shortcut": any(variant.exposes_shortcut for variant in self.variants),
            "a simple repair": any(gain >= WORTHWHILE for gain in gains),
        }
        return [fault for fault, has in found.items() if has]


def diagnosis_of(run: Run) -> Diagnosis | None:
    """None until `silver diagnose` has finished. It gives no fidelity of a tree that the run has since replaced."""
    found = run.optional(Diagnosis, DIAGNOSIS)
    if found is None or not found.tree_recipe or ((fit := run.concept_fit) and fit.recipe == found.tree_recipe):
        return found
    variants = [variant.changed(fidelity=None) for variant in found.variants]
    return found.changed(tree="", tree_recipe="", usual_fidelity=None, variants=variants)
