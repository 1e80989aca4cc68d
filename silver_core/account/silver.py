"""SILVER's own algorithm, over concepts: cluster the Shapley vectors, and fit the paper's models to the boundary."""

from functools import partial

import numpy as np

from silver_core.account.attribution import Credit
from silver_core.account.concept_tree import evaluated_over_concepts
from silver_core.account.decisions import Decisions, decision_fidelity
from silver_core.account.records import BOUNDARY, EXPLAINEES, SILVER_SUFFIX, VALUES, Explainees
from silver_core.agents.play import play_alone
from silver_core.concepts import Concepts
from silver_core.distill.boundary import find_boundary
from silver_core.distill.fitting import fit_all
from silver_core.distillation.steps import Steps, policy_result
from silver_core.runs.records import Addition
from silver_core.runs.run import Run
from silver_core.schema.arrays import Attributions, Evaluation
from silver_core.surrogates import Labels, Surrogate


def _evaluated(run: Run, steps: Steps, model: Surrogate, concepts: Concepts, stage: str) -> tuple[Addition, Evaluation]:
    """Without the agent where it can be, which halves the cost and leaves its fidelity on its own games unknown."""
    env = run.card.env
    if env.several_controls:
        return evaluated_over_concepts(run, steps, model, concepts, stage)
    games = play_alone(model, env, steps.evaluation_seeds(), steps.settings.protocol, partial(steps.progress, stage))
    played = Evaluation.of(games)
    result = policy_result(env, played, run.held_out, model)
    result = result.changed(own_fidelity=None, decision_fidelity=decision_fidelity(model, concepts, run.held_out))
    return Addition(surrogate=model, result=result), played


def silver_over_concepts(run: Run, steps: Steps, collected: Decisions, credit: Credit, values: Attributions) -> None:
    """Store the Shapley values with their clusters, and add the fitted models to the run."""
    concepts, settings, rows = collected.concepts, steps.settings, values.rows
    boundary = find_boundary(values, collected.moves, len(concepts.moves), settings.boundary.points, settings.seed)
    values.save(run.extra(VALUES))
    boundary.save(run.extra(BOUNDARY))
    explainees = Explainees(
        levels=np.column_stack([collected.column(player.concepts[0])[rows] for player in credit.players]),
        moves=collected.moves[rows],
        games=collected.game[rows],
        steps=collected.rows[rows] - collected.games.offsets[collected.game[rows]],
    )
    explainees.save(run.extra(EXPLAINEES))

    labels = Labels.over_concepts(run.card.env, concepts.names, run.card.digest)
    moves = boundary.geometric_labels if settings.boundary.labels == "geometric" else boundary.labels
    # Concepts are unscaled, like vector observations, and the published recipe fails on those.
    recipe = settings if settings.preset == "paper" else settings.changed(logistic="standardised")
    for name, model in fit_all(collected.table[boundary.rows], concepts.actions_for(moves), labels, recipe).items():
        stage = f"Evaluating SILVER's {name} model over concepts"
        run.add(name + SILVER_SUFFIX, *_evaluated(run, steps, model, concepts, stage))
