"""What a researcher sees a surrogate called wherever one is chosen. Labels give figures, so no participant sees one."""

from collections.abc import Mapping

from silver_core.phrasing import capitalised, counted
from silver_core.runs.records import CONCEPT_TREE, REFINED, REFINED_LINEAR, VARIABLE_TREE, PolicyResult
from silver_core.runs.run import Run
from silver_core.schema.cards import EnvSpec
from silver_core.surrogates import Surrogate, Tree

ABOUT_LABELS = (
    "Each is listed with its size and its fidelity, by the fairest measure that has enough states. A model over "
    "concepts is judged by its move at decisions, and any other by its action in every state, so the two kinds cannot "
    "be compared directly. SILVER's models are fitted to a few boundary states, as published. The concept tree and "
    "refined models are fitted to many states, among them those of their own play."
)
_FIRST = (CONCEPT_TREE, REFINED)
_KINDS = {
    REFINED: "refined tree",
    REFINED_LINEAR: "refined linear model",
    VARIABLE_TREE: "refined tree",
    "tree": "SILVER's tree",
    "linear": "SILVER's linear model",
    "logistic": "SILVER's logistic model",
    "pairwise": "SILVER's pairwise planes",
}


def surrogate_title(name: str, surrogate: Surrogate, env: EnvSpec) -> str:
    """What a surrogate is and what it reads, as a sentence would name it: "refined tree over features".

    Args:
        name: Its stored name.
        surrogate: The model.
        env: Its run's environment.
    """
    if name == CONCEPT_TREE:
        return "concept tree"
    source = surrogate.labels.source
    reads = {"concepts": "concepts", "variables": "game variables"}.get(source, "features")
    if source == "features" and surrogate.labels.features == env.observation_names:
        reads = "observations"
    own = f"{'tree' if isinstance(surrogate, Tree) else 'model'} “{name}”"
    return f"{_KINDS.get(name.removesuffix(f'-on-{source}'), own)} over {reads}"


def surrogate_label(name: str, surrogate: Surrogate, result: PolicyResult, env: EnvSpec, form: str = "tree") -> str:
    """Such as "Concept tree · 16 leaves · same move at 50% of new decisions".

    Args:
        name: Its stored name.
        surrogate: The model.
        result: Its figures.
        env: Its run's environment.
        form: How it is shown, such as "rule list". A tree's own form goes unsaid.
    """
    title = capitalised(surrogate_title(name, surrogate, env)) + ("" if form == "tree" else f", as a {form}")
    size = counted(surrogate.size, "leaf" if isinstance(surrogate, Tree) else "weight")
    if (fidelity := result.reported_fidelity) is None:
        return f"{title} · {size}"
    verb = "" if fidelity.is_r2 else "same move at " if result.decision_fidelity else "same action in "
    return f"{title} · {size} · {verb}{fidelity.words(result.counted, brief=True)}"


def in_order(results: Mapping[str, PolicyResult]) -> list[str]:
    """The surrogates' names as they are offered: the two main trees, then each kind with its most faithful first."""

    def place(name: str) -> tuple[int, bool, float]:
        result = results[name]
        fidelity = result.reported_fidelity.leading.mean if result.reported_fidelity else 0
        return (*_FIRST, name).index(name), result.decision_fidelity is None, -fidelity

    return sorted(results, key=place)


def surrogate_labels(run: Run) -> dict[str, str]:
    """The label of each of the run's surrogates by its stored name, in order. The first is the one to start with."""
    surrogates, results = run.surrogates, run.results
    return {name: surrogate_label(name, surrogates[name], results[name], run.card.env) for name in in_order(results)}
