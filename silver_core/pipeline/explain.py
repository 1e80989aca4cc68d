"""A run's account: a first one from the episodes that it has, and the one in full, which tests the agent."""

from silver_core.account import moments
from silver_core.account.ablation import measure_ablations, rows_asked
from silver_core.account.account import Account, account_of
from silver_core.account.attribution import attribute_to_concepts
from silver_core.account.decisions import concepts_of
from silver_core.account.further_episodes import concept_episodes
from silver_core.account.interventions.replayed_states import replayed_states
from silver_core.account.records import CLIP, Ablations, Explained, explained, explained_path
from silver_core.account.silver import silver_over_concepts
from silver_core.account.trials import Trials
from silver_core.agents.agent import Agent
from silver_core.agents.pictures import footage, write_video
from silver_core.distillation.steps import Steps
from silver_core.explanations import KINDS
from silver_core.explanations.exhibits import exhibit_path
from silver_core.explanations.of_account import OfAccount
from silver_core.files.frozen import digest
from silver_core.pipeline.accounts import AccountMaker
from silver_core.pipeline.objects import needing_concepts
from silver_core.pipeline.own_surrogate import refresh_own_surrogates
from silver_core.pipeline.resuming import agent_of, resume
from silver_core.runs.run import AGENT, Run
from silver_core.runs.stages import Stages, code_of
from silver_core.runs.staleness import concepts_digest
from silver_core.schema.arrays import Rollouts
from silver_core.schema.progress import Progress, no_progress

CLIP_SECONDS = 40


def _begin(
    named: Run, leaves: int | None, progress: Progress, agent: Agent | None, objects: bool | None
) -> tuple[Run, Steps, str]:
    """The run as results are computed from it; its steps; and a digest of the code and concepts of its account."""
    if leaves is not None:
        named.record.settings.refine.changed(leaves=leaves)  # refused before the slow work
    run = needing_concepts(named, progress, objects)
    key = digest(concepts_digest(run, concepts_of(run.card)), code_of("concepts", "shapley", "account", "pipeline"))
    return run, resume(run, progress, agent_of(run, agent)).with_leaves(leaves), key


def _record_clip(run: Run, steps: Steps) -> None:
    if not run.extra(CLIP).exists():
        steps.progress("Recording a clip", 0)
        frames = footage(run.card.env, steps.settings.protocol, run.evaluation(AGENT), CLIP_SECONDS)
        write_video(frames, run.extra(CLIP))


def _forget(run: Run) -> None:
    """An account's moments are replaced one by one, and must not be shown as a mixture. A first account has none."""
    if (found := explained(run)) and found.has_ablations:
        explained_path(run).unlink()
    for kind in KINDS:
        if issubclass(kind, OfAccount):
            exhibit_path(kind(run, kind.NAME)).unlink(missing_ok=True)


def _tested(maker: AccountMaker, key: str) -> Explained:
    """All of the account in full that does not depend on the concept tree."""
    run, steps = maker.run, maker.steps
    steps.progress("Replaying the held-out episodes", 0)
    asked = set(rows_asked(run, maker.held_out.rows).tolist())
    examples = moments.example_rows(run)
    shown = {*range(moments.steps_replayed(run)), *examples}
    forked = Trials.of(run).rows_forked
    seen = list(replayed_states(run.card.env, steps.settings.protocol, run.held_out, asked, shown, steps.agent, forked))
    occluder = maker.occluder(seen)

    def measure() -> Ablations:
        sample = [replayed for replayed in seen if replayed.row in asked]
        needed = occluder if run.card.reads == "pixels" else None
        forks = {replayed.row: replayed.fork for replayed in seen if replayed.fork}
        return measure_ablations(run, steps.agent, maker.collected, needed, sample, steps.progress, forks=forks)

    # It is the dearest stage, so it outlasts a cancelled command.
    ablations = Stages(run.folder / "stages", []).get("reliance", Ablations, measure, key)

    steps.progress("Computing Shapley values over concepts", 0)
    attribution, values, noise = attribute_to_concepts(maker.collected, maker.held_out, steps.settings)
    silver_over_concepts(run, steps, maker.collected, maker.judged, attribution, values)

    pictured = [replayed for replayed in seen if replayed.row in shown]
    found = maker.with_moments(maker.mapped(key, "full", ablations), pictured, attribution, occluder)
    return found.changed(noise_share=noise, replayed=moments.steps_replayed(run), examples=examples)


def _stored(named: Run) -> Account:
    found = explained(named)
    assert found is not None
    return Account(named, found)


def explain(
    run: Run,
    leaves: int | None = None,
    progress: Progress = no_progress,
    agent: Agent | None = None,
    objects: bool | None = None,
) -> Account:
    """Say in full how the run's agent plays. What the run already has is reused, so another size of tree costs little.

    Args:
        run: It needs only its episodes. If its environment has no concepts, they are sought on its screen.
        leaves: The concept tree's most leaves; by default, as many as the run's refined tree may have.
        progress: Told of each stage.
        agent: Needed only for an agent that cannot be loaded from the run, such as a wrapped function.
        objects: Whether its concepts are to come from the screen from now on. None leaves that as it is.

    Raises:
        NoObjectsError: If its concepts were to come from the screen, and were not found well enough.
    """
    named = run
    run, steps, key = _begin(named, leaves, progress, agent, objects)
    maker = AccountMaker(run, steps, Rollouts.join([run.rollouts, concept_episodes(run, steps)]))
    found = explained(run)
    if found is None or (found.key, found.depth) != (key, "full"):
        _forget(named)
        _record_clip(run, steps)  # before the moments are held, so that the encoder's memory is not added to theirs
        found = _tested(maker, key)
    maker.store(found)
    refresh_own_surrogates(run, steps)
    return _stored(named)


def first_account(
    run: Run,
    leaves: int | None = None,
    progress: Progress = no_progress,
    agent: Agent | None = None,
    objects: bool | None = None,
) -> Account:
    """The headline, the map, a tree and a clip, from the episodes that the run has. Only the tree plays any more.

    It takes the arguments of `explain`. An account that has ablations keeps them, and only its tree is fitted again.
    """
    named = run
    run, steps, key = _begin(named, leaves, progress, agent, objects)
    if (earlier := account_of(named)) and earlier.found.has_ablations:
        return earlier if leaves in (None, earlier.fit.leaves) else explain(named, leaves, progress, agent)
    maker = AccountMaker(run, steps, run.rollouts)
    _forget(named)
    _record_clip(run, steps)
    maker.store(maker.mapped(key, "first", Ablations.untried(run)))
    return _stored(named)
