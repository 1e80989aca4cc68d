"""The parts of a run that a study's explanations rest on. Only those are made, and only if the run lacks them."""

from collections.abc import Collection, Sequence

from silver_core.account.decisions import concepts_of
from silver_core.account.records import SILVER_SUFFIX
from silver_core.distill.fitting import FITTERS
from silver_core.explanations import KINDS, Explanation
from silver_core.explanations.of_account import OfAccount
from silver_core.explanations.play import Play
from silver_core.explanations.rule_list import RuleList
from silver_core.findings.explanation import AccountExplanation
from silver_core.findings.parts import Part, parts_of
from silver_core.pipeline.objects import needing_concepts
from silver_core.pipeline.parts import make_parts
from silver_core.runs.records import CONCEPT_TREE, REFINED, REFINED_LINEAR
from silver_core.runs.run import Run
from silver_core.schema.progress import Progress

STUDIES_OWN: tuple[type[Explanation], ...] = (AccountExplanation, Play)
"""The kinds of explanation that only participants are shown. A researcher has them at the top of a run's page."""
_OF_ACCOUNT = [kind for kind in (*KINDS, *STUDIES_OWN) if issubclass(kind, OfAccount)]
_PART_BEHIND = {
    CONCEPT_TREE: Part.ACCOUNT,
    **{kind.NAME: Part.ABLATIONS if kind.needs_ablations else Part.ACCOUNT for kind in _OF_ACCOUNT},
    **{name + SILVER_SUFFIX: Part.ABLATIONS for name in FITTERS},
    **dict.fromkeys((*FITTERS, "pairwise", REFINED, REFINED_LINEAR), Part.SILVER),
}


def missing_parts(run: Run, shown: Collection[str]) -> list[Part]:
    """Those that the run lacks for the explanations of these names. The ablations bring the account with them."""
    needed = {_PART_BEHIND.get(name.removesuffix(RuleList.suffix)) for name in shown} - set(parts_of(run))
    return [part for part in Part if part in needed and not (part == Part.ACCOUNT and Part.ABLATIONS in needed)]


def awaiting_ablations(run: Run) -> dict[str, str]:
    """The titles of the explanations that a run with a first account will have once it is tested, by their names."""
    if Part.ACCOUNT not in parts_of(run):
        return {}
    return {kind.NAME: kind(run, kind.NAME).title for kind in _OF_ACCOUNT if not kind.of(run)}


def _with_parts(run: Run, parts: Sequence[Part], progress: Progress) -> Run:
    def report(stage: str, share: float) -> None:
        progress(f"Explaining {run.name}: {stage[0].lower()}{stage[1:]}", share)

    return make_parts(run, parts, progress=report) if parts else run


def with_parts_for(runs: Sequence[Run], shown: Collection[str], progress: Progress) -> list[Run]:
    """Make whatever the runs lack for some explanations.

    Args:
        runs: Each needs only its episodes.
        shown: The explanations' names. One that rests on no part, or is unknown, is passed over.
        progress: Told of each stage.

    Returns:
        The runs in their order. One that has gained a part is read afresh.
    """
    missing = [missing_parts(run, shown) for run in runs]
    for run, parts in zip(runs, missing, strict=True):
        if set(parts) - {Part.SILVER}:
            concepts_of(needing_concepts(run, progress).card)  # refuses a run without concepts, before the slowest work
    return [_with_parts(run, parts, progress) for run, parts in zip(runs, missing, strict=True)]
