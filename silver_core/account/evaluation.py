"""Playing a model over concepts on a run's evaluation seeds, for the figures that it is stored with."""

from collections.abc import Sequence

import numpy as np

from silver_core.account.decisions import Decisions, EvaluationDecisions
from silver_core.account.records import CONCEPT_DETOURS, CONCEPT_EPISODES
from silver_core.agents.requests import NO_STEP, Labelling
from silver_core.concepts import Concepts, States
from silver_core.distillation.fidelity import policy_result
from silver_core.distillation.steps import Steps
from silver_core.runs.fidelity import Fidelity
from silver_core.runs.records import Addition
from silver_core.runs.run import Run
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.surrogates import Surrogate


def judged_beside_collected(run: Run, concepts: Concepts, model: Surrogate) -> Fidelity:
    """The decision fidelity of a researcher's model, which may have been fitted to any of the collected episodes."""
    further = map(run.extra, (CONCEPT_EPISODES, CONCEPT_DETOURS))
    collected = [run.rollouts, *(Rollouts.load(path) for path in further if path.exists())]
    judged = EvaluationDecisions.of(run, concepts)
    new = judged.new_beside(*(Decisions(concepts, episodes).table for episodes in collected))
    return judged.fidelity(judged.decisions.moves_of(model), new)


def _addition(run: Run, model: Surrogate, played: Evaluation, fidelity: Fidelity) -> Addition:
    result = policy_result(run.card.env, played, run.held_out, model)
    return Addition(surrogate=model, result=result.changed(decision_fidelity=fidelity.held_out, fair=fidelity.fair))


def _evaluation(model: Surrogate, episodes: Rollouts) -> Evaluation:
    """A model that chooses moves agrees with any action that makes the same move."""
    rows, agreement = episodes.labelled, np.zeros(len(episodes), bool)
    if rows.any():
        agreement[rows] = model.agrees(States.of(episodes, rows), episodes.actions[rows])
    return Evaluation.of(episodes, agreement)


def evaluated_over_concepts(
    run: Run, steps: Steps, model: Surrogate, fidelity: Fidelity, stage: str, seeds: Sequence[int] | None = None
) -> tuple[Addition, Evaluation]:
    """Play the model, and ask the agent at every step or, where the run has a budget, at a random sample of them.

    Args:
        run: The run that it is to join.
        steps: Those of that run.
        model: It reads concepts.
        fidelity: Its decision fidelity.
        stage: What progress is reported as.
        seeds: The first of the evaluation seeds. By default it plays them all.

    Returns:
        The model with its figures, and its episodes, as `Run.add` takes them.
    """
    budget = steps.settings.budget.labels
    labelling = Labelling(share=min(budget / len(run.held_out), 1) if budget else 1)
    (episodes,) = steps.episodes_of([(model, seeds or steps.evaluation_seeds())], stage, labelling)
    played = _evaluation(model, episodes)
    return _addition(run, model, played, fidelity), played


def evaluated_alone(
    run: Run, steps: Steps, models: Sequence[tuple[Surrogate, Fidelity]], stage: str
) -> list[tuple[Addition, Evaluation]]:
    """The same for SILVER's simple models, side by side. No label is asked for, so `own_fidelity` may stay unknown."""
    seeds = steps.simple_seeds(run.held_out)
    all_episodes = steps.episodes_of([(model, seeds) for model, _ in models], stage, NO_STEP)
    evaluations = [_evaluation(model, episodes) for (model, _), episodes in zip(models, all_episodes, strict=True)]
    return [
        (_addition(run, model, played, fidelity), played)
        for (model, fidelity), played in zip(models, evaluations, strict=True)
    ]
