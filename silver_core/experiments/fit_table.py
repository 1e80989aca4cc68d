"""The paper's three models, fitted to a table of labelled states."""

from typing import Any

from silver_core.distill.fitting import fit_all, has_converged
from silver_core.files.state_tables import StateTable
from silver_core.schema.settings import RunSettings
from silver_core.surrogates import Labels, Linear, Logistic, Surrogate, Tree

NOT_CONVERGED = (
    "The logistic fit stopped without converging, so its coefficients depend on where the published solver stopped. "
    "Standardising the features usually lets it converge."
)


def fit_table(table: StateTable, settings: RunSettings) -> tuple[dict[str, Surrogate], dict[str, Any]]:
    """The models, and their parameters as plain JSON values."""
    labels = Labels(features=table.names, actions=[f"action {index}" for index in range(table.actions.max() + 1)])
    models = fit_all(table.states, table.actions, labels, settings)
    tree = Tree.among(models)["tree"]
    linear = Linear.among(models)["linear"]
    logistic = Logistic.among(models)["logistic"]
    converged = has_converged(logistic, table.states, table.actions)
    root = tree.nodes[0]
    split = {"feature": tree.name_of(root.quantity), "threshold": root.threshold} if root.quantity else None
    parameters: dict[str, dict[str, Any]] = {
        "tree": {"leaves": tree.size, "root": split, "rules": tree.rules()},
        "linear": {"intercept": linear.intercepts[0], "coefficients": linear.weights[0]},
        "logistic": {
            "classes": logistic.classes,
            "intercepts": logistic.intercepts,
            "coefficients": logistic.weights,
            "converged": converged,
        },
    }
    for name, model in models.items():
        accuracy = float((model.predict(table.states) == table.actions).mean())
        parameters[name] = parameters.get(name, {}) | {"accuracy": accuracy}
    warnings = [] if converged else [NOT_CONVERGED]
    return models, {"n_states": len(table.actions), "features": table.names, **parameters, "warnings": warnings}
