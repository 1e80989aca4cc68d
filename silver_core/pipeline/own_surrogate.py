"""A researcher's own model, a rule file or a scikit-learn tree, evaluated and kept like a run's other surrogates."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from silver_core.account.decisions import concepts_of
from silver_core.account.evaluation import evaluated_over_concepts, judged_beside_collected
from silver_core.concepts import States, concepts_for, has_concepts
from silver_core.distill.fitting import tree_nodes
from silver_core.distillation.fidelity import EvaluationStates
from silver_core.distillation.steps import Steps
from silver_core.errors import SilverError
from silver_core.explanations import explanations_of
from silver_core.pipeline.resuming import resume
from silver_core.runs.records import CONCEPT_TREE, VARIABLE_TREE, Addition, PolicyResult
from silver_core.runs.run import AGENT, Run
from silver_core.runs.staleness import stale_models
from silver_core.schema.progress import Progress, no_progress
from silver_core.surrogates import Labels, Node, Quantity, Surrogate, Tree
from silver_core.surrogates.rules import parse_rules, read_rules

MOST_LEAVES = 256
_NAME = re.compile(r"[a-z][a-z0-9-]{0,33}")
_RESERVED = {AGENT, CONCEPT_TREE, VARIABLE_TREE, "examples", "replay", "shapley"}


def _action(label: Any, actions: tuple[str, ...]) -> int:
    named = [action.casefold() for action in actions]
    if isinstance(label, str) and label.casefold() in named:
        return named.index(label.casefold())
    if not isinstance(label, str) and label in range(len(actions)):
        return int(label)
    raise SilverError(
        f"The tree predicts {str(label)[:40]!r}. Fit it to actions' indices or names: {', '.join(actions)}."
    )


def _labels(run: Run, model: DecisionTreeClassifier) -> tuple[Labels, list[int]]:
    """What the tree reads, and where each of its columns lies in that."""
    env, features = run.card.env, run.feature_names
    over_features = Labels(features=features, actions=env.choices, agent_digest=run.card.digest)
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    if not names and model.n_features_in_ == len(features):
        return over_features, list(range(len(features)))
    if names and set(names) <= set(features):
        return over_features, [features.index(name) for name in names]
    known = concepts_for(env).names if has_concepts(env) else ()
    if names and set(names) <= set(known):
        return Labels.over_concepts(env, names, run.card.digest), list(range(len(names)))
    strange = next((name for name in names if name not in (*features, *known)), None)
    cause = f"reads {strange!r}, which this run lacks" if strange else "reads columns that cannot be matched"
    raise SilverError(f"The tree {cause}. Fit it to columns of one table from `run_states`: features or concepts.")


def from_scikit_learn(run: Run, model: object) -> Tree:
    if not isinstance(model, DecisionTreeClassifier) or not hasattr(model, "tree_") or model.n_outputs_ != 1:
        raise SilverError("Give the path of a rule file, or a fitted DecisionTreeClassifier that predicts one column.")
    if model.get_n_leaves() > MOST_LEAVES:
        raise SilverError(f"The tree has {model.get_n_leaves():,} leaves. Fit it with max_leaf_nodes ≤ {MOST_LEAVES}.")
    labels, columns = _labels(run, model)
    actions = np.array([_action(label, labels.actions) for label in model.classes_])
    nodes: list[Node] = [
        node.changed(quantity=Quantity(feature=columns[node.quantity.feature])) if node.quantity else node
        for node in tree_nodes(model, actions)
    ]
    return Tree(labels=labels, nodes=nodes)


def own_model(run: Run, model: object) -> Surrogate:
    if isinstance(model, str | Path):
        return parse_rules(read_rules(Path(model)), run.card.env, Path(model).name)
    return from_scikit_learn(run, model)


def check_name(run: Run, name: str) -> None:
    if not _NAME.fullmatch(name) or name.endswith("-rules"):
        raise SilverError("Name it with up to 34 small letters, digits and hyphens, not ending in -rules.")
    if name in (*_RESERVED, *run.surrogates, *explanations_of(run)) or run.extra(f"{name}.npz").exists():
        raise SilverError(f"The name {name} is taken in {run.name}. Choose another.")


def add_surrogate(run: Run, name: str, model: object, progress: Progress = no_progress) -> PolicyResult:
    """Play the run's evaluation episodes with the model, and keep it in the run.

    Args:
        run: A finished run.
        name: What pages, exports and conditions will call it.
        model: The path of a rule file, or a fitted `DecisionTreeClassifier`.
        progress: Told how the episodes go.
    """
    check_name(run, name)
    surrogate = own_model(run, model)
    return _evaluate(run, resume(run, progress), name, surrogate)


def _evaluate(run: Run, steps: Steps, name: str, surrogate: Surrogate) -> PolicyResult:
    stage = f"Evaluating {name}"
    if surrogate.needs_network:
        (played,) = steps.evaluate([(surrogate, steps.evaluation_seeds())], stage)
        addition = Addition(surrogate=surrogate, result=EvaluationStates.of(run).result(surrogate, played))
    else:
        fidelity = judged_beside_collected(run, concepts_of(run.card), surrogate)
        addition, played = evaluated_over_concepts(run, steps, surrogate, fidelity, stage)
    run.add(name, addition, played)
    return addition.result


def refresh_own_surrogates(run: Run, steps: Steps) -> None:
    """Evaluate again each model whose concepts have changed, unless one that it reads is gone."""
    concepts = concepts_of(run.card)
    readable = concepts.values(States.of(run.held_out, [0]))
    for name in stale_models(run):
        surrogate = run.surrogate(name)
        if set(surrogate.labels.features) <= set(readable):
            _evaluate(run, steps, name, surrogate)
