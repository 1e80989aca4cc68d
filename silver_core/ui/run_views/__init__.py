"""The Run page's views, in the order of a researcher's questions. Each has one section, or a few side by side."""

from collections.abc import Callable

from silver_core.findings.parts import Part
from silver_core.runs.run import Run
from silver_core.ui.run_views import (
    diagnosis,
    explanations,
    export,
    features,
    fidelity,
    how_it_plays,
    parts,
    replay,
    shapley,
    sizes,
    surrogates,
    what_if,
)

_MODELS = Part.ACCOUNT, Part.SILVER


def _surrogates(run: Run) -> None:
    surrogates.show(run)
    for part in _MODELS:
        parts.offer(run, part)


VIEWS: dict[str, dict[str, Callable[[Run], None]]] = {
    "How it plays": {"How it plays": how_it_plays.show},
    "Where it fails": {"Where it fails": parts.needing(diagnosis.show, Part.DIAGNOSIS)},
    "Replay and what if": {
        "Replay": parts.needing(replay.show, *_MODELS),
        "What if": parts.needing(what_if.show, *_MODELS),
    },
    "SHAP plots": {
        **{name: parts.needing(show, *shapley.SOURCES) for name, show in shapley.PLOTS.items()},
        "Features": features.show,
    },
    "Trees": {
        "Surrogates": parts.needing(_surrogates, *_MODELS),
        "Fidelity and return": parts.needing(fidelity.show, Part.SILVER),
        "Tree size": parts.needing(sizes.show, Part.SILVER),
    },
    "Export and study": {"Export": export.show, "Explanations": parts.needing(explanations.show, *_MODELS)},
}
SECTIONS = {name: show for sections in VIEWS.values() for name, show in sections.items()}
FORMER_NAMES = {"Overview": "How it plays", "Shapley values": "Importance"}
"""What addresses from earlier releases call a section."""
