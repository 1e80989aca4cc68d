"""Further trees for a finished run, made on demand: other sizes, and one over game variables."""

from collections.abc import Sequence
from dataclasses import replace

from silver_core.agents.agent import Agent
from silver_core.concepts import variables
from silver_core.distillation.fidelity import EvaluationStates
from silver_core.distillation.steps import Steps
from silver_core.errors import SilverError
from silver_core.pipeline.distil import evaluated, refined, with_silver
from silver_core.pipeline.resuming import resume
from silver_core.runs.records import REFINED, VARIABLE_TREE, RefinedTree, SizeCurve
from silver_core.runs.run import Run
from silver_core.runs.stages import Stages
from silver_core.schema.progress import Progress, no_progress


def steps_of(run: Run, progress: Progress) -> Steps:
    """For work on the stored states alone. Whatever plays new episodes uses `resume`."""
    return Steps(Agent.load(run.folder / "agent"), run.record.settings, progress)


def size_curve(run: Run, sizes: Sequence[int], progress: Progress = no_progress) -> SizeCurve:
    """Refine and evaluate a tree of each size. The stages are kept, so a new run of one of these sizes reuses them.

    Args:
        run: A finished run.
        sizes: Numbers of leaves.
        progress: Called with a stage and its share done.

    Returns:
        The figures of these sizes, the run's own, and any that were made before.
    """
    run = with_silver(run, progress)
    stages, earlier = Stages(run.folder / "stages", []), run.size_curve
    stages.files |= run.record.stages
    results = (earlier.results if earlier else {}) | {run.record.settings.refine.leaves: run.record.surrogates[REFINED]}
    usual = resume(run, progress)
    states = EvaluationStates.of(run)
    plans = [usual.with_leaves(leaves) for leaves in sizes]
    for done, steps in enumerate(plans):

        def report(stage: str, share: float, done: int = done) -> None:
            progress(f"Size {done + 1} of {len(plans)}: {stage[0].lower()}{stage[1:]}", share)

        steps = replace(steps, progress=report)
        tree = refined(steps, stages, run.rollouts, run.boundary)
        figures = evaluated(steps, stages, states, (tree, steps.evaluation_seeds()))
        results[steps.settings.refine.leaves] = figures[REFINED]
    curve = SizeCurve(results=dict(sorted(results.items())))
    curve.save(run.extra("sizes.json"))
    return curve


def variable_tree(run: Run, leaves: int | None = None, progress: Progress = no_progress) -> RefinedTree:
    """A tree that plays from the game's memory alone, with no encoder."""
    if run.card.env.rom not in variables.GAMES:
        known = " and ".join(str(rom).title().replace("_", "") for rom in variables.GAMES)
        raise SilverError(f"No game variables are known for {run.card.env.title}. Use a run on {known}.")
    run = with_silver(run, progress)
    steps = resume(run, progress).with_leaves(leaves)
    tree = steps.refine_tree(run.rollouts, run.boundary, over_variables=True)
    (played,) = steps.evaluate([(tree, steps.evaluation_seeds())], "Evaluating the tree")
    outcome = RefinedTree(tree=tree, result=EvaluationStates.of(run).result(tree, played))
    run.extra(f"versus-{VARIABLE_TREE}.mp4").unlink(missing_ok=True)
    played.save(run.extra("variable-tree.npz"))
    outcome.save(run.extra("variable-tree.json"))
    return outcome
