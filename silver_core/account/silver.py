"""SILVER's own algorithm, over concepts: cluster the Shapley vectors, and fit the paper's models to the boundary."""

import numpy as np

from silver_core.account.attribution import ConceptShapley
from silver_core.account.decisions import Decisions, EvaluationDecisions
from silver_core.account.evaluation import evaluated_alone
from silver_core.account.records import BOUNDARY, EXPLAINEES, SILVER_SUFFIX, VALUES, Explainees
from silver_core.distill.boundary import find_boundary
from silver_core.distill.fitting import fit_all
from silver_core.distillation.steps import Steps
from silver_core.runs.run import Run
from silver_core.schema.arrays import Attributions
from silver_core.surrogates import Labels


def silver_over_concepts(
    run: Run,
    steps: Steps,
    collected: Decisions,
    judged: EvaluationDecisions,
    attribution: ConceptShapley,
    values: Attributions,
) -> None:
    """Store the Shapley values with their clusters, and add the fitted models to the run."""
    concepts, settings, rows = collected.concepts, steps.settings, values.rows
    boundary = find_boundary(values, collected.moves, len(concepts.moves), settings.boundary.points, settings.seed)
    values.save(run.extra(VALUES))
    boundary.save(run.extra(BOUNDARY))
    explainees = Explainees(
        levels=np.column_stack([collected.column(player.concepts[0])[rows] for player in attribution.players]),
        moves=collected.moves[rows],
        games=collected.episode_of_decision[rows],
        steps=collected.rows[rows] - collected.episodes.offsets[collected.episode_of_decision[rows]],
    )
    explainees.save(run.extra(EXPLAINEES))

    labels = Labels.over_concepts(run.card.env, concepts.names, run.card.digest)
    moves = boundary.geometric_labels if settings.boundary.labels == "geometric" else boundary.labels
    # Concepts are unscaled, like vector observations, and the published recipe fails on those.
    recipe = settings if settings.preset == "paper" else settings.changed(logistic="standardised")
    new = judged.new_beside(collected.table)
    models = fit_all(collected.table[boundary.rows], concepts.actions_for(moves), labels, recipe)
    with_fidelity = [(model, judged.fidelity(judged.decisions.moves_of(model), new)) for model in models.values()]
    evaluated = evaluated_alone(run, steps, with_fidelity, "Evaluating SILVER's models over concepts")
    for name, (addition, played) in zip(models, evaluated, strict=True):
        run.add(name + SILVER_SUFFIX, addition, played)
