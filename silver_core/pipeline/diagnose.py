"""`silver diagnose`: failures and their rescues, then variants, then repairs."""

from collections.abc import Sequence
from functools import partial

from silver_core.agents.agent import Agent
from silver_core.agents.episodes import ReplayError
from silver_core.agents.importing.import_agent import keep_agent
from silver_core.agents.play import episode_seeds, play
from silver_core.agents.scripted import repaired_agent
from silver_core.diagnosis.clips import failure_media
from silver_core.diagnosis.failures import (
    FailureKind,
    OwnFailure,
    chosen_kinds,
    concepts_or_moves,
    default_kinds,
    definition_of,
    find_failures,
)
from silver_core.diagnosis.groups import group_failures, lead_for_groups
from silver_core.diagnosis.records import DIAGNOSIS, EXAMINED, MEDIA, Diagnosis, Failures, Repair, diagnosis_of
from silver_core.diagnosis.repairs import search_repairs
from silver_core.diagnosis.rescues import Case, examine
from silver_core.diagnosis.subject import Subject
from silver_core.diagnosis.variant import Variant
from silver_core.diagnosis.variants import VariantTrials, default_variants, playable
from silver_core.distillation.steps import Steps
from silver_core.files.atomic import write_file
from silver_core.files.workspace import Workspace
from silver_core.pipeline.objects import with_objects
from silver_core.pipeline.resuming import agent_of, resume, with_endings
from silver_core.runs.records import CONCEPT_TREE, REFINED
from silver_core.runs.run import Run
from silver_core.schema.arrays import Ending, Rollouts
from silver_core.schema.cards import AgentCard, EnvSpec
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.return_ranges import return_range
from silver_core.stats import mean_interval

SLOW_EPISODES, QUICK_EPISODES = 16, 60
"""The most episodes that are examined. Where steps are quick, at least as many are reported on."""
QUICK_STEPS = 30_000
"""Further episodes are played only while they come to fewer steps than this."""
MORE = "Playing more episodes"


def _episode_count(env: EnvSpec, stored: Rollouts) -> int:
    """No more than are stored, unless steps are quick."""
    if env.pixels or env.atari:
        return min(SLOW_EPISODES, len(stored.seeds))
    return int(min(QUICK_EPISODES, max(QUICK_STEPS / stored.lengths.mean(), len(stored.seeds))))


def _episodes(steps: Steps, stored: Rollouts, purpose: str) -> Rollouts:
    """The first of the stored episodes, and after them any further ones that are wanted."""
    env, settings = steps.agent.card.env, steps.settings
    count = _episode_count(env, stored)
    seeds = [*stored.seeds.tolist(), *episode_seeds(settings.seed, f"diagnosis {purpose}", count)][:count]
    play_from = partial(play, steps.agent, protocol=settings.protocol, report=partial(steps.progress, MORE))
    kept, missing = stored.first(count), seeds[len(stored.seeds) :]
    # Failures cannot be found without endings. And where episodes carry over, new ones cannot follow stored ones.
    if Ending.UNKNOWN in kept.endings or (missing and not env.independent):
        return play_from(seeds)
    return Rollouts.join([kept, play_from(missing)]) if missing else kept


def _failures(subject: Subject, kinds: Sequence[FailureKind]) -> tuple[Failures, list[Case]]:
    found, unforked = find_failures(kinds, subject.concepts, subject.examined), ""
    try:
        cases = examine(subject, kinds, found)
    except ReplayError as error:
        cases, unforked = [Case(failure) for failure in found], str(error)
    judged = [case.failure for case in cases]
    lead = lead_for_groups(judged)
    failures = Failures(
        definition=definition_of(kinds),
        episodes=len(subject.examined.lengths),
        failures=judged,
        lead=lead,
        groups=group_failures(subject, judged, lead),
        unforked=unforked,
    )
    return failures, cases


def diagnose(
    run: Run,
    variants: Sequence[Variant] = (),
    failures: Sequence[str | OwnFailure] = (),
    progress: Progress = no_progress,
    agent: Agent | None = None,
) -> Diagnosis:
    """Find where the run's agent fails, what it only seems to have learned, and what mends it.

    Args:
        run: It needs only its episodes. Any earlier diagnosis is kept until this one is whole.
        variants: The researcher's own, which are played after the usual ones.
        failures: What counts as a failure, each by its name or as a function. By default, judged from the episodes.
        progress: Told of each stage.
        agent: Needed only for an agent that cannot be loaded from the run, such as a wrapped function.
    """
    chosen_kinds(failures, run.rollouts)  # an unknown name is refused before the slow work
    named, run = run, with_objects(run, progress)
    env, protocol = run.card.env, run.record.settings.protocol
    own_variants = [playable(variant, env.changed(objects=named.card.env.objects), protocol) for variant in variants]
    steps = resume(run, progress, agent_of(run, agent))
    run = with_endings(run, progress)
    examined, usual = _episodes(steps, run.rollouts, "examined"), _episodes(steps, run.held_out, "reported")
    subject = Subject(steps.agent, protocol, concepts_or_moves(run.card), examined, progress)
    kinds = chosen_kinds(failures, examined) or default_kinds(env, examined)
    found, cases = _failures(subject, kinds)

    surrogates, fit = run.surrogates, run.concept_fit
    tree = next((name for name in (CONCEPT_TREE, REFINED) if name in surrogates), "")
    trials = VariantTrials(subject, usual, surrogates.get(tree))
    results, left_out = trials.results([*default_variants(env, protocol), *own_variants])
    diagnosis = Diagnosis(
        agent=mean_interval(usual.returns, return_range(env, usual.returns)),
        failures=found,
        variants=[trials.after_detour(run.off_route), *results] if run.off_route else results,
        variants_left_out=left_out,
        tree=tree,
        tree_recipe=fit.recipe if fit and tree == CONCEPT_TREE else "",
        usual_fidelity=trials.fidelity(usual),
        repairs=search_repairs(subject, kinds, cases, usual),
        steps_played=subject.steps_played,
    )
    media = failure_media(subject, found, cases)

    # The files are replaced one by one, and must not be shown as a mixture.
    run.extra(DIAGNOSIS).unlink(missing_ok=True)
    examined.save(run.extra(EXAMINED))
    write_file(run.extra(MEDIA), media)
    diagnosis.save(run.extra(DIAGNOSIS))
    return diagnosis_of(named) or diagnosis


def keep_repair(
    workspace: Workspace, run: Run, repair: Repair, name: str, episodes: int, progress: Progress = no_progress
) -> AgentCard:
    """Store the run's agent under a new `name`, with a repair laid over it, and score it on so many `episodes`."""
    agent = repaired_agent(repair.text, agent_of(run, None), name, "The repair")
    return keep_agent(workspace, agent, episodes, run.record.settings.protocol, progress)
