"""SILVER's stages over a run's episodes: Shapley vectors, boundary states, surrogates, evaluation."""

from dataclasses import replace
from functools import partial

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.distill.boundary import cluster_count
from silver_core.distill.fitting import FITTERS
from silver_core.distillation.baselines import compare, with_refined
from silver_core.distillation.choices import chosen_pairwise, refined_models
from silver_core.distillation.fidelity import EvaluationStates
from silver_core.distillation.noise_floor import measure_noise_floor
from silver_core.distillation.steps import Steps
from silver_core.files.workspace import Workspace
from silver_core.pipeline.episodes import PLAYING, steps_for, unfinished_run
from silver_core.pipeline.resuming import agent_of, resume
from silver_core.runs.records import REFINED, BaselineComparison, PolicyResult, RunRecord, SurrogateSet, shapley_stage
from silver_core.runs.run import Run
from silver_core.runs.stages import Stages, code_of
from silver_core.schema.arrays import Attributions, BoundarySet, Evaluation, Rollouts
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import RunSettings
from silver_core.surrogates import Tree

FITTING = ("distill", "distillation", "pipeline", "surrogates")
"""The packages whose code decides which models are fitted."""


def _fitters() -> dict[str, str]:
    """A program may add to the registry, so its entries count as well as the source."""
    return {name: f"{fit.__module__}.{fit.__qualname__}" for name, fit in FITTERS.items()}


def evaluated(
    steps: Steps, stages: Stages, states: EvaluationStates, *sets: tuple[SurrogateSet, list[int]]
) -> dict[str, PolicyResult]:
    """Each surrogate's figures, by name. Each set plays its seeds, unless its episodes are already stored."""
    entries, played = {}, {}
    for fitted, seeds in sets:
        inputs = fitted, seeds, stages.files["held-out"], code_of(*PLAYING)
        for name, surrogate in fitted.surrogates.items():
            entries[name] = surrogate, seeds
            if found := stages.find(f"evaluation-{name}", Evaluation, *inputs):
                played[name] = found
    if missing := [name for name in entries if name not in played]:
        evaluations = steps.evaluate([entries[name] for name in missing], f"Evaluating {', '.join(missing)}")
        for name, evaluation in zip(missing, evaluations, strict=True):
            played[name] = stages.store(f"evaluation-{name}", evaluation)
    return {name: states.result(surrogate, played[name]) for name, (surrogate, _) in entries.items()}


def refined(steps: Steps, stages: Stages, rollouts: Rollouts, boundary: BoundarySet) -> SurrogateSet:
    """The stage that refines the surrogates by DAgger."""

    def compute() -> SurrogateSet:
        return SurrogateSet(surrogates=refined_models(steps, rollouts, boundary))

    inputs = stages.files["boundary"], steps.settings.refine, steps.settings.budget.refine, code_of(*FITTING, *PLAYING)
    return stages.get("refine", SurrogateSet, compute, *inputs)


def _fit(steps: Steps, rollouts: Rollouts, attributions: Attributions, boundary: BoundarySet) -> SurrogateSet:
    steps.progress("Fitting the surrogates", 0)
    geometric = steps.settings.boundary.labels == "geometric"
    family = steps.family()
    targets = boundary.geometric_labels if geometric else family.targets(rollouts)[boundary.rows]
    fitted = family.simple(rollouts.features[boundary.rows], targets)
    if geometric:
        fitted["pairwise"] = chosen_pairwise(steps, rollouts, attributions, boundary)
    return SurrogateSet(surrogates=fitted)


def _warnings(steps: Steps, rollouts: Rollouts, attributions: Attributions, boundary: BoundarySet) -> list[str]:
    card, geometric = steps.agent.card, steps.settings.boundary.labels == "geometric"
    one_label = not np.ptp(boundary.geometric_labels if geometric else steps.family().targets(rollouts)[boundary.rows])
    checks = {
        "Every boundary state has the same label, so the tree and both regressions are constant.": one_label,
        f"The Shapley vectors form only {len(boundary.centroids)} distinct clusters, not one for each action.": (
            len(boundary.centroids) < cluster_count(rollouts, card.env.choices, steps.settings.boundary)
        ),
        f"Only {rollouts.live_features} of the {len(card.feature_names)} features ever change.": (
            rollouts.live_features < len(card.feature_names)
        ),
        f"Only {rollouts.distinct_states:,} of the {len(rollouts):,} states are distinct: "
        "the episodes often repeat one another.": rollouts.distinct_states < len(rollouts) / 2,
        f"The Shapley values miss a state's own output by {attributions.gap:.2g} on average, because states in the "
        "same bins act differently. More bins narrow the gap.": attributions.gap
        > attributions.outputs.std() / 4 + 1e-9,
    }
    return [warning for warning, applies in checks.items() if applies]


def _run_stages(run: Run, steps: Steps, stages: Stages) -> RunRecord:
    settings, card, files, rollouts = steps.settings, steps.agent.card, stages.files, run.rollouts
    explaining = files["rollouts"], settings.shapley, code_of("shapley")
    by_control = [
        stages.get(shapley_stage(control), Attributions, partial(steps.explain, rollouts, None, control), *explaining)
        for control in range(len(card.env.action_names) if card.env.continuous else 1)
    ]
    attributions = by_control[card.env.focus]
    locate = partial(steps.boundary, rollouts, attributions, settings.seed)
    wanted = settings.boundary.model_dump(include={"points", "band", "clusters"})
    boundary = stages.get("boundary", BoundarySet, locate, files["shapley"], wanted, code_of(*FITTING))
    recipes = settings.rounding, settings.logistic, _fitters()
    fitting = files["boundary"], settings.boundary, settings.refine.games, recipes
    fitted = stages.get("fit", SurrogateSet, lambda: _fit(steps, rollouts, attributions, boundary), *fitting)
    improved = refined(steps, stages, rollouts, boundary)
    states = EvaluationStates.of(run)
    sets = (fitted, steps.simple_seeds(states.held_out)), (improved, steps.evaluation_seeds())
    results = evaluated(steps, stages, states, *sets)
    comparing = files["boundary"], files["held-out"], settings.baseline_seeds, settings.baseline_games, recipes
    comparison = stages.get("baselines", BaselineComparison, lambda: compare(steps, attributions, states), *comparing)
    tree = Tree.among(improved.surrogates)[REFINED]
    played = Evaluation.load(stages.folder / files[f"evaluation-{REFINED}"])
    error = float(attributions.errors.mean())
    return run.record.changed(
        stages=files,
        boundary_points=len(boundary.rows),
        cluster_purity=(boundary.cluster_actions[boundary.clusters] == rollouts.actions[attributions.rows]).mean(),
        shapley_gap=attributions.gap,
        shapley_error=None if np.isnan(error) else error,
        surrogates=results,
        comparison=with_refined(comparison, steps, states, tree, played),
        warnings=_warnings(steps, rollouts, attributions, boundary),
    )


def _add_silver(run: Run, steps: Steps, stages: Stages) -> None:
    _run_stages(run, steps, stages).save(run.folder / "run.json")
    steps.progress("Measuring the noise floor", 0)
    measure_noise_floor(Run(run.folder), steps.agent.policy.as_seen)


def with_silver(run: Run, progress: Progress = no_progress, agent: Agent | None = None) -> Run:
    """The run, after adding SILVER's stages if it lacks them.

    Args:
        run: It needs only its episodes.
        progress: Called with a stage and its share done.
        agent: Needed only for an agent that cannot be loaded from the run, such as a wrapped function.
    """
    if run.distilled:
        return run
    steps, stages = resume(run, progress, agent_of(run, agent)), Stages(run.folder / "stages", [])
    stages.files |= run.record.stages
    # SILVER reads the agent's features, so no objects need be sought while its surrogates play.
    _add_silver(run, replace(steps, agent=steps.agent.with_card(env=run.stored_card.env)), stages)
    return replace(run)


def distil(
    workspace: Workspace, agent: Agent, name: str, settings: RunSettings, progress: Progress = no_progress
) -> Run:
    """Distil an agent into a new run.

    The run appears only when it is whole. If it is stopped, the next try reuses the stages that were finished.

    Args:
        workspace: Where the run is kept, and where other runs' stages are looked for.
        agent: The agent to distil.
        name: The new run's name.
        settings: Whatever they leave open is settled for this agent.
        progress: Called with a stage and its share done.

    Returns:
        The finished run.
    """
    steps = steps_for(agent, settings, progress)
    with unfinished_run(workspace, steps, name) as (run, stages):
        _add_silver(run, steps, stages)
    return Run(workspace.place("run", name))
