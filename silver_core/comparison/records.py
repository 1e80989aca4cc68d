"""What `silver diff` finds. It is stored with the first of the two runs."""

from pathlib import Path

from silver_core.diagnosis.outcomes import Outcome
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate


class DisagreementGroup(Frozen):
    """A decision counts in the first group that it fits."""

    description: str
    concepts: tuple[str, ...] = ()
    """Those that the description tests. Empty for the group of all the others."""
    share: float
    """Of all the disagreements, those in this group."""
    coverage: float
    """Of all the decisions, those in this group."""
    disagreement: float
    """At the group's decisions."""
    moves: tuple[str, str]
    """Its commonest disagreement: each agent's move."""
    moves_share: float
    """Of the group's disagreements, those that are that one."""


class Divergence(Frozen):
    """A disagreement from which the two agents, each played on, come to different ends."""

    side: int
    """Whose held-out episode it lies in: 0 for the first run's."""
    episode: int
    step: int
    moves: tuple[str, str]
    horizon: int
    """For how many steps each was played on."""
    outcomes: tuple[Outcome, Outcome]
    """On fresh seeds, which had no part in finding it."""


class Diff(Document):
    other: str
    """The second run's `stamp`."""
    decision: str
    """The word for one decision."""
    episodes: tuple[int, int]
    decisions: int
    disagreement: Estimate
    """In moves, at the decisions of both agents' episodes."""
    by_side: tuple[Estimate | None, Estimate | None]
    """The same in each agent's own episodes. None if they hold no decision."""
    in_actions: Estimate
    """In actions, at every step."""
    has_concepts: bool
    groups: tuple[DisagreementGroup, ...]
    failure: str
    """What counts as a failure."""
    tried: int
    """The disagreements from which both agents were played on."""
    divergences: tuple[Divergence, ...]
    unforked: str = ""
    """Why they could not be played on, if so."""


def stamp(run: Run) -> str:
    """It changes if the run is deleted, and another is made under its name."""
    return digest(run.card.digest, run.card.created, run.stage("held-out").name)


def diff_path(first: Run, second: Run) -> Path:
    return first.extra(f"diff-{second.name}.json")


def clips_path(first: Run, second: Run) -> Path:
    """A zip file. For divergence N it holds `N.mp4` and `N.png`, unless the environment draws nothing."""
    return first.extra(f"diff-{second.name}.zip")


def diff_of(first: Run, second: Run) -> Diff | None:
    """None until `silver diff` has finished for these very runs, in this order."""
    found = first.optional(Diff, diff_path(first, second).name)
    return found if found and found.other == stamp(second) else None
